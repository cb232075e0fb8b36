// The data has left the device.
// devices: vgpu
// levels: -O2
// flags: -w
#include <stdlib.h>

int main(void) {
  int *a = calloc(32, sizeof *a);
#pragma omp target enter data map(to: a[0:32])
#pragma omp target exit data map(delete: a[0:32])
#pragma omp target
  a[5] = 1; // fails: write of 'a[5]'
  return 0;
}
