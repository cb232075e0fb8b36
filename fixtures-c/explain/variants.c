// Each side has its own variant of a function.
// snapshot: explain
int width(void) { return 1; }
#pragma omp begin declare variant match(device = {kind(nohost)})
int width(void) { return 64; }
#pragma omp end declare variant

void launch(int *out) {
#pragma omp target map(from: out[:1])
  *out = width();
}
