// `target data` ends on the device that it began on.
// devices: cpu vgpu
#include <omp.h>

int main(void) {
  int value = 1;
#pragma omp target data map(value)
  {
#pragma omp target map(value)
    value = 2;
    omp_set_default_device(omp_get_initial_device());
  }
  return value != 2;
}
