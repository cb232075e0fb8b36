#include "harness.h"

static double sweep(int n, int m, const double *old, double *new) {
  double error = 0;
#pragma omp target teams distribute parallel for collapse(2) reduction(max: error)
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < m - 1; j++) {
      new[i * m + j] = 0.25 * (old[i * m + j - 1] + old[i * m + j + 1] + old[(i - 1) * m + j] + old[(i + 1) * m + j]);
      error = fmax(error, fabs(new[i * m + j] - old[i * m + j]));
    }
  return error;
}

int main(void) {
  int n = unknown(700), m = unknown(900);
  double error;
  FILLED(double, old, n * m);
  FILLED(double, new, n * m);
#pragma omp target data map(to: old[0:n * m]) map(new[0:n * m])
  TIME(error = sweep(n, m, old, new))
  REPORT(error + new[m + 5]);
}
