// memset is given too many bytes.
// devices: vgpu
// levels: -O2
// flags: -w
#include <string.h>

int main(void) {
  char buffer[64];
  int length = 32;
#pragma omp target map(buffer[0:length])
  memset(buffer, 0, 2 * length); // fails: is outside the mapped section
  return 0;
}
