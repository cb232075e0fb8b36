// A `nowait` region runs although libomp cannot form its hidden team.
// devices: cpu
// env: OMP_THREAD_LIMIT=4
#include <omp.h>

int main(void) {
  int done = 0;
  omp_set_dynamic(0);
#pragma omp target nowait map(done)
  done = 1;
#pragma omp taskwait
  return !done;
}
