// The struct is mapped, but not what its member points to.
// devices: vgpu
// levels: -O0 -O2
// flags: -w
#include <stdlib.h>

struct vector { int length; float *items; };

int main(void) {
  struct vector v = {64, calloc(64, sizeof(float))};
  float sum = 0;
#pragma omp target map(to: v) map(tofrom: sum)
  for (int i = 0; i < v.length; i++)
    sum += v.items[i]; // fails: read of 'v.items[i]' is not in any mapped data
  return 0;
}
