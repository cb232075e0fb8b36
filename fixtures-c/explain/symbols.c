// Each way for a function or variable to be on the device, or not.
// snapshot: explain dot
int table[4] = {1, 2, 3, 4};
#pragma omp declare target enter(table)
int large[1000];
#pragma omp declare target link(large)
int mapped;

int elsewhere(int);
static int leaf(int i) { return table[i] + elsewhere(i); }
static int middle(int i) { return 2 * leaf(i); }

int device_only(void) { return large[0]; }
#pragma omp declare target enter(device_only) device_type(nohost)

void launch(void) {
#pragma omp target map(from: mapped)
  mapped = middle(1);
}
