// is_device_ptr is given a host address.
// devices: vgpu
// levels: -O2
// flags: -w
int main(void) {
  int local[4], *p = local;
#pragma omp target is_device_ptr(p)
  p[0] = 1; // fails: is not in any mapped data
  return 0;
}
// fails: nothing is mapped
