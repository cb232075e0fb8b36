// flags: -fopenmp-version=60
// taskgraph, self maps and assumed-size sections.
#include "check.h"

#pragma omp requires self_maps

int main(void) {
  int failures = 0, done = 0, graphs = 0, cells[3] = {0}, *pointer = cells, *seen = 0;
#pragma omp parallel num_threads(2)
#pragma omp single
  for (int i = 1; i <= 3; i++) {
    if (i != 2)
#pragma omp taskgraph graph_id(graphs++)
    {
#pragma omp task shared(done)
      done += i;
    }
    else CHECK(done == 1);
  }
#pragma omp assume no_openmp_constructs(done > 0)
  CHECK(done == 4 && graphs == 2);
#pragma omp target map(self: done) map(from: seen) map(pointer[:])
  seen = &done, pointer[2] = 5;
  CHECK(seen == &done && cells[2] == 5);
  return failures;
}
