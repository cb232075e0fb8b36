#include "harness.h"

int main(void) {
  int n = unknown(1 << 24);
  FILLED(double, a, n);
  FILLED(double, bb, n);
  FILLED(double, ccc, n);
#pragma omp target data map(from: a[0:n]) map(to: bb[0:n], ccc[0:n])
  TIME({
    _Pragma("omp target teams distribute parallel for")
    for (int i = 0; i < n; i++) a[i] = bb[i] + 3 * ccc[i];
  })
  REPORT(a[n / 3]);
}
