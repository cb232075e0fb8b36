// flags: -fopenmp-version=60
// tile, stripe, unroll, reverse and interchange, alone and under a worksharing loop.
#include "check.h"

static int transformed(void) {
  int failures = 0, order[35], next = 0, seen[5][7] = {{0}};
#pragma omp tile sizes(2, 3)
  for (int i = 0; i < 5; i++)
    for (int j = 0; j < 7; j++) order[next++] = 10 * i + j;
  CHECK(next == 35 && order[3] == 10 && order[6] == 3 && order[12] == 6 && order[13] == 16 && order[34] == 46);
#pragma omp parallel for collapse(2) num_threads(3)
#pragma omp tile sizes(2, 3)
  for (int i = 4; i >= 0; i--)
    for (int j = 0; j < 7; j++) seen[i][j]++;
#pragma omp parallel for num_threads(3)
#pragma omp unroll partial(4)
  for (int n = 0; n < 35; n++) seen[n / 7][n % 7]++;
#pragma omp unroll full
  for (int n = 0; n < 35; n++) CHECK(seen[n / 7][n % 7] == 2);
  next = 0;
#pragma omp reverse
  for (int i = 1; i < 10; i += 4) order[next++] = i;
#pragma omp interchange
  for (int i = 0; i < 2; i++)
    for (int j = 0; j < 3; j++) order[next++] = 10 * i + j;
  CHECK(next == 9 && order[0] == 9 && order[2] == 1 && order[4] == 10 && order[5] == 1);
  next = 0;
#pragma omp stripe sizes(4)
  for (int i = 0; i < 10; i++) order[next++] = i;
  CHECK(next == 10 && order[1] == 4 && order[2] == 8 && order[3] == 1 && order[9] == 7);
  return failures;
}

static int final_values(void) {
  int failures = 0, i = -1, j = -1, none = 0;
#pragma omp tile sizes(2, 3)
  for (i = 0; i < 5; i += 2)
    for (j = 7; j > 0; j--) {}
  CHECK(i == 6 && j == 0);
#pragma omp interchange
  for (i = 3; i < none; i++)
    for (j = 0; j < 9; j++) {}
  CHECK(i == 3 && j == 0);
#pragma omp unroll partial(2)
#pragma omp reverse
  for (i = 0; i <= 10; i++) {}
  CHECK(i == 11);
#pragma omp parallel for lastprivate(i) num_threads(3)
#pragma omp tile sizes(4)
  for (i = 1; i < 30; i += 3) {}
  CHECK(i == 31);
  return failures;
}

int main(void) {
  int failures = 0;
  EVERYWHERE(transformed);
  EVERYWHERE(final_values);
  return failures;
}
