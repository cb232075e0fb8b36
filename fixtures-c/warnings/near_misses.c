// Correct code that looks like each of the faults, and must draw no warning. The last one shows that they are on.
// levels: -O0
#include <omp.h>
#include <stdlib.h>

struct vector { int n; double *data; };
void map_it(void *);

void mapped_already(double *parameter, int n) {
  int before[8], escaped[8], next_time[8];
#pragma omp target data map(before)
#pragma omp target map(from: before[:4])
  before[7]++;
  map_it(escaped);
#pragma omp target map(alloc: escaped[:4], parameter[:n])
  escaped[7] += parameter[n];
  for (int pass = 0; pass < 2; pass++) {
#pragma omp target map(alloc: next_time)
    if (pass) next_time[0]++;
    map_it(next_time);
  }
}

int scratch_and_private(int *out) {
  int scratch = 1, i = 0, unchanged = 5, overwritten = 0;
#pragma omp target map(out[:8])
  {
    for (i = 0; i < 8; i++) scratch = 2 * i, out[i] = scratch;
    unchanged = overwritten = 6;
  }
  overwritten = 2;
  return scratch + i + overwritten + (unchanged != 5);
}

int probes_and_checks(void) {
  int on_device = 0, shared = 0, value = 3, saved = value;
  double real = 1.5;
#pragma omp target map(from: on_device) map(to: shared)
  on_device = !omp_is_initial_device(), shared = 1;
#pragma omp target
  real = value = 4;
  return on_device + shared + (value != saved) + (real - 1.5 > 1e-9);
}

void written_first(void) {
  int a[8], b[8], c[8];
#pragma omp target map(from: a, b, c[:4])
  for (int i = 0; i < 8; i++) {
    a[i] = i ? a[i - 1] + 1 : 0;
    b[i] = 0;
    b[i] += i;
    if (i < 4) c[i] = i;
  }
}

void device_memory(int n) {
  struct vector allocated = {n, omp_target_alloc(8, 0)}, translated, attached = {n, malloc(8)};
  double *cells = malloc(8);
#pragma omp target data map(cells[:1]) use_device_ptr(cells)
  {
    translated.data = cells;
#pragma omp target map(attached.data[:1])
    allocated.data[0] = translated.data[0] = attached.data[0] = 0;
  }
}

int fault(void) {
  int x = 0;
#pragma omp target
  x++; // warning: omp-lost-write
  return x;
}
