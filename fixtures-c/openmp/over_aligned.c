// A device's copy of mapped data is less aligned than wide vector instructions would need.
// flags: -march=native
#include <stdint.h>
#include <stdlib.h>

#include "check.h"

typedef double Wide __attribute__((vector_size(64)));
typedef struct { _Alignas(512) int count; } Line;
#pragma omp declare reduction(+: Line: omp_out.count += omp_in.count)

int main(void) {
  int failures = 0;
  // The odd sizes move the copies about.
  for (int size = 1; size < 100; size += 16) {
    char odd[size];
    struct { char tag; _Alignas(128) Wide rows[4]; } record = {0};
    Wide step = {1, 2, 3, 4, 5, 6, 7, 8};
    _Alignas(256) int own[4] = {7};
    float *numbers = aligned_alloc(64, 256 * sizeof *numbers);
    uintptr_t misalignment = 1;
#pragma omp target map(odd, record, numbers[0:256], misalignment) firstprivate(step, own)
    {
      float *aligned = __builtin_assume_aligned(numbers, 64);
      for (int i = 0; i < 256; i++) aligned[i] = i;
      for (int i = 0; i < 4; i++) record.rows[i] += step;
      int *volatile address = own;
      misalignment = (uintptr_t)address % 256;
      odd[0] = *address;
    }
    CHECK(record.rows[3][7] == 8 && numbers[255] == 255 && odd[0] == 7 && misalignment == 0);
    free(numbers);
  }

  Line total = {0};
#pragma omp parallel masked taskloop num_threads(5) num_tasks(40) reduction(+: total) reduction(|: failures)
  for (int i = 0; i < 40; i++) {
    Line *volatile address = &total;
    failures |= (uintptr_t)address % sizeof total != 0;
    total.count++;
  }
  return failures || total.count != 40;
}
