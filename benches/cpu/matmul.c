#include "harness.h"

static void multiply(int n, const double *a, const double *b, double *c) {
#pragma omp target teams distribute parallel for collapse(2)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double sum = 0;
      for (int k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
}

int main(void) {
  int n = unknown(300);
  FILLED(double, a, n * n);
  FILLED(double, bb, n * n);
  FILLED(double, c, n * n);
#pragma omp target data map(to: a[0:n * n], bb[0:n * n]) map(from: c[0:n * n])
  TIME(multiply(n, a, bb, c))
  REPORT(c[n * 7 + 11]);
}
