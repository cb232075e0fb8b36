#include <omp.h>

#pragma omp begin declare target
int omp_count_threads(void) {
  int count = 0;
#pragma omp parallel num_threads(3) reduction(+: count)
  count++;
  return count;
}

int omp_get_ticket(void) {
  static int tickets;
  return ++tickets;
}

int replaced(void) { return omp_count_threads(); }

void set_threads(int count) { omp_set_num_threads(count); }
#pragma omp end declare target
