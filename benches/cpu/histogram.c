#include "harness.h"

static void count(int n, const int *keys, int *bins) {
#pragma omp target teams distribute parallel for map(bins[0:64]) reduction(+: bins[0:64])
  for (int i = 0; i < n; i++) bins[keys[i] & 63]++;
}

int main(void) {
  int n = unknown(1 << 21), bins[64];
  FILLED(int, keys, n);
#pragma omp target data map(to: keys[0:n])
  TIME({
    for (int b = 0; b < 64; b++) bins[b] = 0;
    count(n, keys, bins);
  })
  REPORT(bins[7]);
}
