// A struct is mapped, but not what its member points to.
// levels: -O0
#include <stdlib.h>

struct vector { int n; double *data; };

void explicit(int n) {
  struct vector v;
  v.n = n;
  v.data = malloc(n * sizeof(double));
#pragma omp target map(v)
  for (int i = 0; i < v.n; i++) v.data[i] = i; // warning: 'v.data' still points to the host's memory, as nothing maps what it points to [-Womp-unmapped-pointee]
}

void implicit_and_initialised(void) {
  double cells[4];
  struct vector v = {4, cells};
#pragma omp target
  *v.data = 1; // warning: 'v.data' still points
}

void on_the_heap(int n) {
  struct vector *v = malloc(sizeof *v);
  v->data = calloc(n, sizeof(double));
#pragma omp target teams loop map(v[:1])
  for (int i = 0; i < n; i++) v->data[i]++; // warning: 'v->data' still points
}

void mapped_under_another_name(int n) {
  double *cells = malloc(n * sizeof(double));
  struct vector v = {n, cells};
#pragma omp target map(to: v) map(from: cells[:n])
  v.data[0] = 0; // warning: 'v.data' still points
}

void one_of_two(int n) {
  struct { float *in, *out; } pair = {calloc(n, 4), calloc(n, 4)};
#pragma omp target map(pair, pair.out[:n])
  pair.out[0] = pair.in[0]; // warning: 'pair.in' still points
}
