#include "harness.h"

static void count(int n, const int *keys, int *bins) {
#pragma omp target teams distribute parallel for map(bins[0:4096])
  for (int i = 0; i < n; i++) {
#pragma omp atomic
    bins[(keys[i] * 251 + i) & 4095]++;
  }
}

int main(void) {
  int n = unknown(1 << 20), bins[4096];
  FILLED(int, keys, n);
#pragma omp target data map(to: keys[0:n])
  TIME({
    for (int b = 0; b < 4096; b++) bins[b] = 0;
    count(n, keys, bins);
  })
  REPORT(bins[7]);
}
