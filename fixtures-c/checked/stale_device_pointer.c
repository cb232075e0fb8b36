// A device address is kept past the end of its data region.
// devices: vgpu
// levels: -O2
// flags: -w
int main(void) {
  static int data[5000];
  int *a = data, *kept;
#pragma omp target data map(a[0:5000]) use_device_ptr(a)
  kept = a;
#pragma omp target is_device_ptr(kept)
  kept[100] = 1; // fails: uses device memory after it was unmapped or freed
  return 0;
}
