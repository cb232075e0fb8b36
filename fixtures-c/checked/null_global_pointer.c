// The device's copy of a global pointer was never set.
// devices: vgpu
// levels: -O2
// flags: -w
#include <stdlib.h>

float *table;
#pragma omp declare target(table)

static float look_up(int i) {
  return table[i]; // fails: goes through a null pointer
}

int main(void) {
  float result;
  table = calloc(10, sizeof *table);
#pragma omp target map(from: result)
  result = look_up(2);
  return 0;
}
