// Four kernels as users write them. twins.cu has the same by hand, and twins.c runs those.
#include <omp.h>

#include "measure.h"

static void saxpy(int n, float a, const float *x, float *y) {
#pragma omp target teams distribute parallel for map(to: x[0:n]) map(tofrom: y[0:n])
  for (int i = 0; i < n; i++) y[i] = a * x[i] + y[i];
}

static double sum(int n, const double *x) {
  double s = 0;
#pragma omp target teams distribute parallel for map(to: x[0:n]) reduction(+: s)
  for (int i = 0; i < n; i++) s += x[i];
  return s;
}

static double dot(int n, const double *x, const double *y) {
  double s = 0;
#pragma omp target teams distribute parallel for map(to: x[0:n], y[0:n]) reduction(+: s)
  for (int i = 0; i < n; i++) s += x[i] * y[i];
  return s;
}

static void stencil(int n, const double *in, double *out) {
#pragma omp target teams distribute parallel for collapse(2) map(to: in[0:n * n]) map(tofrom: out[0:n * n])
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < n - 1; j++)
      out[i * n + j] = 0.25 * (in[(i - 1) * n + j] + in[(i + 1) * n + j] + in[i * n + j - 1] + in[i * n + j + 1]);
}

static void nested(int n, int m, const float *d, float *a) {
#pragma omp target teams distribute map(to: d[0:n]) map(tofrom: a[0:n * m])
  for (int i = 0; i < n; i++) {
    float s = 2 * d[i];
#pragma omp parallel for
    for (int j = 0; j < m; j++) a[i * m + j] *= s;
  }
}

int main(int count, char **words) {
  int side = side_from(count, words), n = side * side;
  float *x = floats(n, 0.5), *y = floats(n, 0);
  double *u = doubles(n, 1), *v = doubles(n, 0), total = 0, product = 0;
#pragma omp target data map(to: x[0:n], u[0:n]) map(tofrom: y[0:n], v[0:n])
  {
    MEASURE("stream", 12.0 * n, saxpy(n, 2, x, y));
    MEASURE("nested", 8.0 * n, nested(side, side, x, y));
    MEASURE("stencil", 16.0 * n, stencil(side, u, v));
    MEASURE("dot", 16.0 * n, product = dot(n, u, v));
    total = sum(n, u);
  }
  return check(y[n - 1] == RUNS && product == (side - 2.0) * (side - 2) && total == n);
}
