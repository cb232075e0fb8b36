#include "harness.h"

static void pull(int n, const float *x, const float *y, const float *z, float *force) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; i++) {
    float fx = 0, fy = 0, fz = 0;
    for (int j = 0; j < n; j++) {
      float dx = x[j] - x[i], dy = y[j] - y[i], dz = z[j] - z[i];
      float inverse = 1 / sqrtf(dx * dx + dy * dy + dz * dz + 0.01f), cube = inverse * inverse * inverse;
      fx += dx * cube, fy += dy * cube, fz += dz * cube;
    }
    force[i] = fx + fy + fz;
  }
}

int main(void) {
  int n = unknown(2000);
  FILLED(float, x, n);
  FILLED(float, yy, n);
  FILLED(float, zzz, n);
  FILLED(float, force, n);
#pragma omp target data map(to: x[0:n], yy[0:n], zzz[0:n]) map(from: force[0:n])
  TIME(pull(n, x, yy, zzz, force))
  REPORT(force[n / 2]);
}
