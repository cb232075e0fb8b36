// Each treatment of a variable, with its size and the rule behind it.
// snapshot: explain
struct grid { int rows; double *cells; };

void step(struct grid grid, float *x, int *device_memory, int n, double *present) {
  int counts[10], scratch, lengths[n];
  double total = 0;
#pragma omp target teams distribute parallel for num_teams(n / 64) thread_limit(128) reduction(+: total) \
    map(to: x[1:n - 1]) map(from: grid.cells[:n]) is_device_ptr(device_memory) private(scratch)
  for (int i = 1; i < n; i++) {
    scratch = counts[i % 10] + lengths[i] + device_memory[i];
    total += grid.cells[i] = x[i] * scratch + present[i];
  }
}
