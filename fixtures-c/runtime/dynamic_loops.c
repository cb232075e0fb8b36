// More `nowait` loops in a row than a team has slots for, with loops nested in them.
#include "expect.h"

int main(void) {
  enum { LOOPS = 20, LENGTH = 37 };
  int visits[LOOPS][LENGTH] = {0};
#pragma omp target parallel num_threads(5)
  for (int loop = 0; loop < LOOPS; loop++) {
    omp_set_schedule(loop % 4 + 1, loop % 3);
#pragma omp for schedule(runtime) nowait
    for (int i = 0; i < LENGTH; i++) {
#pragma omp parallel for schedule(dynamic, 2) num_threads(1)
      for (int j = 0; j < 3; j++) visits[loop][i]++;
    }
  }
  for (int i = 0; i < LOOPS * LENGTH; i++) EXPECT(visits[i / LENGTH][i % LENGTH], 3);
  return all_failures();
}
