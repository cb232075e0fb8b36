// A program with no target region still has its devices.
// devices: cpu vgpu amdgcn nvptx
#include <omp.h>

int main(void) {
  int value = 1, copy = 0, device = omp_get_default_device(), host = omp_get_initial_device();
#pragma omp target enter data map(to: value)
  value = 2;
  omp_target_memcpy(&copy, omp_get_mapped_ptr(&value, device), sizeof copy, 0, 0, host, device);
#pragma omp target exit data map(delete: value)
  return !(omp_get_num_devices() > 0 && copy == 1);
}
