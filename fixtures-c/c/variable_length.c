#include "check.h"
#include <alloca.h>

static int corner(int rows, int columns, int matrix[rows][columns]) {
  CHECK(sizeof *matrix == columns * sizeof(int));
  return matrix[rows - 1][columns - 1];
}

static int counted(int n, char (*row)[n++]) { return n + sizeof *row; }

int main(void) {
  int n = UNKNOWN(3);
  int matrix[n][n + 1];
  typedef char Row[n++];
  CHECK(sizeof matrix == 48 && sizeof(Row) == 3 && n == 4);
  for (int i = 0; i < 3; i++)
    for (int j = 0; j < 4; j++) matrix[i][j] = i * 10 + j;
  int (*row)[n] = matrix;
  row += 2;
  CHECK(corner(3, 4, matrix) == 23 && (*row)[1] == 21 && row - matrix == 2 && (--row)[0][0] == 10);
  CHECK(counted(5, 0) == 11 && sizeof(int[2][n]) == 32 && sizeof *(char (*)[n + 1])0 == 5);
  __typeof__(*row) other;
  CHECK(sizeof other == 16);
  __typeof__(row++) moved = row;
  CHECK(moved - matrix == 2);
  __auto_type same = row;
  CHECK(sizeof *same == 16);
  int zeroed[n] = {};
  CHECK(zeroed[3] == 0);

  // Each way out of a scope gives its stack back; otherwise these would need 30 GB.
  int turns = 0;
again: {
  volatile char large[n * 25000];
  large[0] = 1;
  if (++turns < 100000) goto again;
}
  for (int i = 0; i < 100000; i++) {
    volatile char large[n * 25000];
    large[0] = 1;
    if (large[0]) continue;
  }
  for (int i = 0; i < 100000; i++) switch (i) default: {
    _Alignas(64) volatile char large[n * 25000];
    CHECK((unsigned long)large % 64 == 0);
    break;
  }
  char *kept[3];
  for (int i = 0; i < 3; i++) *(kept[i] = alloca(n)) = i;
  CHECK(*kept[0] == 0 && *kept[1] == 1 && *kept[2] == 2);
}
