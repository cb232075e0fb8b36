// The first constructor and the last destructor may offload.
// devices: cpu vgpu
// prints: 5000 10000 15000
#include <stdio.h>

static int sum(int each) {
  int total = 0;
#pragma omp target teams distribute parallel for reduction(+: total)
  for (int i = 0; i < 5000; i++) total += each;
  return total;
}

__attribute__((constructor(101))) static void first(void) { printf("%d ", sum(1)); }

__attribute__((destructor(101))) static void last(void) { printf("%d\n", sum(3)); }

int main(void) { printf("%d ", sum(2)); }
