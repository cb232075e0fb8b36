// Indices outside the mapped section.
// levels: -O0
#include <stdlib.h>

void constant(void) {
  int a[100];
#pragma omp target map(from: a[0:50])
  a[50] = 1; // warning: index 50 of 'a' is past the mapped section 'a[0:50]' [-Womp-section-overrun]
}

void half_mapped(void) {
  int n = 100, a[100];
#pragma omp target teams distribute parallel for map(from: a[:50])
  for (int i = 0; i < n; i++) a[i] = i; // warning: index 99 of 'a' is past
}

void inclusive_bound(int n) {
  float *x = malloc((n + 1) * sizeof *x);
#pragma omp target map(from: x[:n])
  for (int i = 0; i <= n; i++) x[i] = 0; // warning: index n of 'x' is past
}

void stencil(int n, float *out) {
  float *x = calloc(n + 2, sizeof *x);
#pragma omp target teams loop map(to: x[1:n]) map(from: out[1:n])
  for (int i = 1; i <= n; i++) out[i] = x[i - 1]; // warning: index 0 of 'x' is before
}

void rows_downwards(void) {
  double m[8][8];
#pragma omp target parallel for collapse(2) map(from: m[0:4][0:8])
  for (int i = 7; i >= 0; i--)
    for (int j = 0; j < 8; j++) m[i][j] = 0; // warning: index 7 of 'm' is past
}
