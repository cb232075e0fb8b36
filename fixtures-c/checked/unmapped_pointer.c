// A pointer whose data nothing maps.
// devices: vgpu
// levels: -O2
// flags: -w
#include <stdlib.h>

int main(void) {
  double *values = calloc(100, sizeof *values);
#pragma omp target teams distribute parallel for
  for (int i = 0; i < 100; i++)
    values[i] = i; // fails: write of 'values[i]'
  return 0;
}
