#include "harness.h"

static void multiply(int n, const int *start, const int *column, const double *value, const double *x, double *y) {
#pragma omp target teams distribute parallel for
  for (int row = 0; row < n; row++) {
    double sum = 0;
    for (int k = start[row]; k < start[row + 1]; k++) sum += value[k] * x[column[k]];
    y[row] = sum;
  }
}

int main(void) {
  int n = unknown(200000), *start = malloc((n + 1) * sizeof *start), *column = malloc(20L * n * sizeof *column), count = 0;
  for (int row = 0; row < n; row++) {
    start[row] = count;
    for (int k = 0; k < 5 + row % 13; k++) column[count++] = (row + k * k * 37) % n;
  }
  start[n] = count;
  FILLED(double, value, count);
  FILLED(double, x, n);
  FILLED(double, y, n);
#pragma omp target data map(to: start[0:n + 1], column[0:count], value[0:count], x[0:n]) map(from: y[0:n])
  TIME(multiply(n, start, column, value, x, y))
  REPORT(y[n / 2]);
}
