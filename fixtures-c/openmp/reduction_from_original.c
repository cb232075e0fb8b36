// Every thread's initialiser sees the original as it was, however late the thread comes.
#include "check.h"

#pragma omp declare reduction(beyond_five: int: omp_out += omp_in - 5) initializer(omp_priv = omp_orig)

static int late_thread(void) {
  int total = 5;
#pragma omp parallel num_threads(3)
  {
    for (volatile int i = 0; i < 300000 && omp_get_thread_num() == 0; i++) {}
#pragma omp for reduction(beyond_five: total)
    for (int i = 0; i < 3; i++) total++;
  }
  return total != 8;
}

int main(void) {
  int failures = 0;
  EVERYWHERE(late_thread);
  return failures;
}
