// The fault is two calls below the region.
// devices: vgpu
// levels: -O2
// flags: -w
static void clear(int *cell) {
  *cell = 0; // fails: write of '*cell' is outside the mapped section
}

static void clear_row(int *row, int length) {
  for (int i = 0; i < length; i++) clear(&row[i]);
}

int main(void) {
  int grid[4 * 8], rows = 3;
#pragma omp target map(from: grid[0:rows * 8])
  for (int i = 0; i < 4; i++) clear_row(&grid[i * 8], 8);
  return 0;
}
