// A region relies on an earlier mapping that is too short.
// devices: vgpu
// levels: -O2
// flags: -w
#include <stdlib.h>

int main(void) {
  int n = 256;
  float *x = calloc(n, sizeof *x);
#pragma omp target enter data map(to: x[0:n / 2])
#pragma omp target
  for (int i = 0; i < n; i++)
    x[i] *= 2; // fails: is outside the mapped section
  return 0;
}
