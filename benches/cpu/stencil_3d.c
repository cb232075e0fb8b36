#include "harness.h"

static void step(int n, float (*in)[n][n], float (*out)[n][n]) {
#pragma omp target teams distribute parallel for collapse(3)
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < n - 1; j++)
      for (int k = 1; k < n - 1; k++)
        out[i][j][k] = 0.4f * in[i][j][k] + 0.1f * (in[i - 1][j][k] + in[i + 1][j][k] + in[i][j - 1][k] +
                                                    in[i][j + 1][k] + in[i][j][k - 1] + in[i][j][k + 1]);
}

int main(void) {
  int n = unknown(130), size = n * n * n;
  FILLED(float, in, size);
  FILLED(float, out, size);
#pragma omp target data map(to: in[0:size]) map(out[0:size])
  TIME(step(n, (void *)in, (void *)out))
  REPORT(out[size / 2 + n * 3 + 7]);
}
