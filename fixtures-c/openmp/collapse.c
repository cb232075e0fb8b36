// Collapsed nests: code between the loops, rows that ranges split, and empty middle loops.
#include "check.h"

static int nests(void) {
  int failures = 0, seen[5][7][3] = {{{0}}}, i, j, k;
  long got = 0, want = 0;
#pragma omp parallel for collapse(3) schedule(dynamic, 4) lastprivate(i, j, k) num_threads(3)
  for (i = 4; i >= 0; i--)
    for (j = 0; j < 14; j += 2)
      for (k = 0; k < 3; k++) seen[i][j / 2][k]++;
  for (int n = 0; n < 105; n++) CHECK(seen[n / 21][n / 3 % 7][n % 3] == 1);
  CHECK(i == -1 && j == 14 && k == 3);
#pragma omp parallel for collapse(2) reduction(+: got) num_threads(4)
  for (int i = 0; i < 6; i++) {
    int row = 100 * i;
    for (int j = 0; j < 5; j++) {
      if (j == 2) continue;
      got += row + j;
    }
  }
  CHECK(got == 6048);
  got = 0;
#pragma omp parallel for collapse(3) reduction(+: got) schedule(dynamic, 2) num_threads(3)
  for (int i = 0; i < 9; i++)
    for (int j = 4; j < i; j++)
      for (int k = j; k < 6; k++) got += 100 * i + 10 * j + k;
  for (int i = 0; i < 9; i++)
    for (int j = 4; j < i; j++)
      for (int k = j; k < 6; k++) want += 100 * i + 10 * j + k;
  CHECK(got == want);
  return failures;
}

int main(void) {
  int failures = 0;
  EVERYWHERE(nests);
  return failures;
}
