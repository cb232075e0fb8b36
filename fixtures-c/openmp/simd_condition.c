// With a false `if`, the iterations of a simd loop may depend on each other.
// levels: -O2
#include <string.h>

#include "check.h"

#define TEXT(...) #__VA_ARGS__
#define CHAIN(...) \
  memset(from, 0, (n + 1) * sizeof *from); \
  _Pragma(TEXT(omp __VA_ARGS__)) \
  for (int i = 0; i < n; i++) to[i] = from[i] + 1; \
  CHECK(from[n] == n);

__attribute__((noinline)) int chains(int *from, int *to, int n, int is_safe) {
  int failures = 0;
  CHAIN(simd if(is_safe))
  CHAIN(parallel for simd if(is_safe))
  CHAIN(parallel for simd if(simd: is_safe) num_threads(1))
  CHAIN(taskloop simd if(simd: is_safe) if(taskloop: 1) num_tasks(1))
  CHAIN(target simd if(simd: is_safe) map(from[0:n + 1]))
  CHAIN(target parallel for simd if(is_safe) map(from[0:n + 1]))
  return failures;
}

int main(void) {
  int numbers[65];
  return chains(numbers, numbers + 1, 64, 0);
}
