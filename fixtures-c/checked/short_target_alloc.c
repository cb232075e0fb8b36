// The size is in elements, not bytes.
// devices: vgpu
// levels: -O2
// flags: -w
#include <omp.h>

int main(void) {
  double *p = omp_target_alloc(64, 0);
#pragma omp target is_device_ptr(p)
  for (int i = 0; i < 64; i++)
    p[i] = 0; // fails: is outside the mapped section
  return 0;
}
// fails: 64 bytes from omp_target_alloc
