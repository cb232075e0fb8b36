// Loops whose iterations depend on earlier ones: ordered, doacross, scans, linear and conditional lastprivate.
#include "check.h"

#define N 60

static int in_order(void) {
  int failures = 0, list[N], length = 0, grid[8][9], inclusive[N], exclusive[N], sum = 5, odd = -1, offset = 7;
#pragma omp parallel for ordered schedule(dynamic, 2) num_threads(4)
  for (int i = 0; i < N; i++) {
    if (i % 5 == 4) continue;
#pragma omp ordered
    list[length++] = i;
  }
  for (int i = 1; i < length; i++) CHECK(list[i] > list[i - 1]);
  CHECK(length == 48);

  for (int i = 0; i < 72; i++) grid[i / 9][i % 9] = 1;
#pragma omp parallel for ordered(2) schedule(static, 1) num_threads(3)
  for (int i = 1; i < 8; i++)
    for (int j = 1; j < 9; j++) {
#pragma omp ordered depend(sink: i - 1, j) depend(sink: i, j - 1)
      grid[i][j] = grid[i - 1][j] + grid[i][j - 1];
#pragma omp ordered depend(source)
    }
  CHECK(grid[7][8] == 6435);
#pragma omp parallel for ordered(1) num_threads(3)
  for (int i = N - 2; i >= 0; i--) {
#pragma omp ordered doacross(sink: omp_cur_iteration - 1)
    inclusive[i] = i == N - 2 ? 1 : inclusive[i + 1] + 1;
#pragma omp ordered doacross(source: omp_cur_iteration)
  }
  CHECK(inclusive[0] == N - 1);

#pragma omp parallel for reduction(inscan, +: sum) num_threads(4)
  for (int i = 0; i < N; i++) {
    sum += i;
#pragma omp scan inclusive(sum)
    inclusive[i] = sum;
  }
#pragma omp simd reduction(inscan, +: sum)
  for (int i = 0; i < N; i++) {
    exclusive[i] = sum;
#pragma omp scan exclusive(sum)
    sum += 2;
  }
  for (int i = 0; i < N; i++) CHECK(inclusive[i] == 5 + i * (i + 1) / 2 && exclusive[i] == 1775 + 2 * i);
  CHECK(sum == 1895);

#pragma omp parallel for lastprivate(conditional: odd) num_threads(4)
  for (int i = 0; i < N; i++)
    if (i % 7 == 3 && i < 40) odd = i;
  CHECK(odd == 38);
  length = 0;
#pragma omp parallel for ordered lastprivate(conditional: odd) num_threads(3)
  for (int i = 0; i < N; i++) {
    if (i == 21) odd = i;
#pragma omp ordered
    length += length == i;
  }
  CHECK(odd == 21 && length == N);
#pragma omp parallel for simd linear(offset: 3) num_threads(4)
  for (int i = 0; i < N; i++) list[i] = offset, offset += 3;
  for (int i = 0; i < N; i++) CHECK(list[i] == 7 + 3 * i);
  CHECK(offset == 7 + 3 * N);
  return failures;
}

int main(void) {
  int failures = 0;
  EVERYWHERE(in_order);
  return failures;
}
