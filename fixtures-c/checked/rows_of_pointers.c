// Only the array of row pointers is mapped.
// devices: vgpu
// levels: -O2
// flags: -w
#include <stdlib.h>

int main(void) {
  int *rows[4];
  for (int i = 0; i < 4; i++) rows[i] = calloc(1000, sizeof(int));
#pragma omp target teams distribute parallel for collapse(2) map(rows)
  for (int i = 0; i < 4; i++)
    for (int j = 0; j < 4; j++)
      rows[i][j] = 1; // fails: write of 'rows[i][j]'
  return 0;
}
