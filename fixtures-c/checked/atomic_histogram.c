// An index from the data is past the mapped bins.
// devices: vgpu
// levels: -O2
// flags: -w
int main(void) {
  int samples[] = {0, 3, 4, 1}, bins[5] = {0}, count = 4;
#pragma omp target teams distribute parallel for map(bins[0:count])
  for (int i = 0; i < 4; i++) {
#pragma omp atomic
    bins[samples[i]]++; // fails: is outside the mapped section
  }
  return 0;
}
