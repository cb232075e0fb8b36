// Data that is read on the device, but never copied there.
// levels: -O0
#include <stdlib.h>
#include <string.h>

float accumulates(void) {
  float y[64] = {0};
#pragma omp target teams distribute parallel for map(from: y)
  for (int i = 0; i < 64; i++) y[i] += i; // warning: 'y[i]' is read before anything writes it on the device, as it is only mapped 'from' [-Womp-uninitialized-read]
  return y[1];
}

static void fill(double *x, int n) {
  for (int i = 0; i < n; i++) x[i] = i;
}

void allocated(double *out, int n) {
  double *x = malloc(n * sizeof *x);
  fill(x, n);
#pragma omp target teams loop map(alloc: x[:n]) map(from: out[:n])
  for (int i = 0; i < n; i++) out[i] = x[i]; // warning: only mapped 'alloc'
  free(x);
}

void use(int *);

void spelled_out_and_escaping_later(int n) {
  int *x = malloc(n * sizeof *x);
  memset(x, 0, n * sizeof *x);
#pragma omp target map(from: x[:n])
  for (int i = 0; i < n; i++) x[i] = 2 * x[i]; // warning: 'x[i]' is read before
  use(x);
}

int reduction(void) {
  int sum = 0;
#pragma omp target parallel for reduction(+: sum) map(from: sum)
  for (int i = 0; i < 9; i++) sum += i; // warning: 'sum' is read before
  return sum;
}

int member(void) {
  struct { int in, out; } s = {1};
#pragma omp target map(from: s)
  s.out = s.in; // warning: 's.in' is read before
  return s.out;
}
