// `atomic compare capture` runs its `else` only if the comparison failed in the end.
#include "check.h"

static int contend(void) {
  int flag = 0, taken = 0, released = 0;
#pragma omp parallel num_threads(2) reduction(+: taken, released)
  for (int round = 0; round < 300000; round++) {
    int seen = 0;
    if (omp_get_thread_num() == 0) {
#pragma omp atomic compare capture
      if (flag == 0) { flag = 1; } else { seen = flag; }
      taken += !seen;
    } else {
#pragma omp atomic capture
      { seen = flag; flag = 0; }
      released += seen;
    }
  }
  return taken != released + flag;
}

int main(void) {
  int failures = 0;
  EVERYWHERE(contend);
  return failures;
}
