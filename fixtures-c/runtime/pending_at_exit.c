// prints: sum 3
// The end of the program waits for its tasks.
#include <stdio.h>

static int sum;

int main(void) {
#pragma omp target nowait map(sum) depend(out: sum)
  sum = 1;
#pragma omp target nowait map(sum) depend(inout: sum)
  printf("sum %d\n", sum + 2);
}
