// A local leaves a GPU thread's stack however its address reaches other threads.
#include <string.h>

#include "check.h"

static void copy_bytes(void *to, const void *from, int count) {
  for (int i = 0; i < count; i++) ((char *)to)[i] = ((const char *)from)[i];
}

static void copy_pointer(int **to, int **from) { memcpy(to, from, sizeof *to); }

static int four_times(int *pointer) {
  int sum = 0;
#pragma omp parallel for reduction(+: sum) num_threads(4)
  for (int i = 0; i < 4; i++) sum += *pointer;
  return sum;
}

int main(void) {
  int failures = 0, sums[4] = {0};
#pragma omp target
  {
    int first = 1, second = 2, third = 3, *to_first = &first, *to_second = &second, *copy;
    copy_bytes(&copy, &to_first, sizeof copy);
    sums[0] = four_times(copy);
    copy_pointer(&copy, &to_second);
    sums[1] = four_times(copy);
    union { int *pointer; char bytes[sizeof(int *)]; } pun = {&third};
    copy_bytes(&copy, pun.bytes, sizeof copy);
    sums[2] = four_times(copy);
  }
#pragma omp target parallel num_threads(4)
  {
    int own = 4, *chosen;
#pragma omp single copyprivate(chosen)
    chosen = &own;
#pragma omp for reduction(+: sums[3])
    for (int i = 0; i < 4; i++) sums[3] += *chosen;
  }
  for (int i = 0; i < 4; i++) CHECK(sums[i] == 4 * (i + 1));
  return failures;
}
