#include "harness.h"

static void blend(int n, int m, const float *a, float *b) {
#pragma omp target teams loop collapse(2)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) b[i * m + j] = 0.5f * a[i * m + j] + 0.25f * a[(n - 1 - i) * m + j];
}

int main(void) {
  int n = unknown(800), m = unknown(1000);
  FILLED(float, a, n * m);
  FILLED(float, b, n * m);
#pragma omp target data map(to: a[0:n * m]) map(from: b[0:n * m])
  TIME(blend(n, m, a, b))
  REPORT(b[m * 9 + 3]);
}
