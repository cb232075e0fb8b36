// Without a device, the routines for device memory work on the host's.
// devices: none
#include <omp.h>

int main(void) {
  int value = 7, device = omp_get_default_device(), host = omp_get_initial_device();
  int *copy = omp_target_alloc(sizeof *copy, device);
  omp_target_memcpy(copy, &value, sizeof value, 0, 0, device, host);
#pragma omp target is_device_ptr(copy) map(value)
  value += *copy;
  omp_target_free(copy, device);
  return !(omp_get_num_devices() == 0 && value == 14);
}
