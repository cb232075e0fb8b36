// flags: -std=c23
#include "check.h"

#define OMP(...) [[omp::directive(__VA_ARGS__)]]

static int counted = 5;
[[omp::directive(declare target enter(counted))]];

int main(int count, [[maybe_unused]] char **arguments) {
  int failures = 0, sum = 0, threads = 0;
  [[omp::sequence(directive(target map(sum)), omp::directive(parallel for, reduction(+: sum)))]]
  for (int i = 0; i < 10; i++) sum += i + counted;
  CHECK(sum == 95);

  counted = 7;
  OMP(target update to(counted));
  OMP(target map(from: sum)) sum = counted;
  CHECK(sum == 7);

  OMP(metadirective when(user = {condition(count > 0)}: parallel num_threads(3)) otherwise(nothing)) {
    OMP(atomic) threads++;
    OMP(barrier);
  }
  CHECK(threads == 3);
  return failures;
}
