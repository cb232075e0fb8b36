// The loop runs one element too far.
// devices: vgpu
// levels: -O0 -O2
// flags: -w
#include <stdlib.h>

int main(void) {
  int n = 100, *a = calloc(n + 1, sizeof *a);
#pragma omp target teams distribute parallel for map(a[0:n])
  for (int i = 0; i <= n; i++)
    a[i] = i; // fails: is outside the mapped section
  return 0;
}
// fails: at offset 400 of the nearest mapping, which is 400 bytes
