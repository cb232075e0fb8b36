// A name that begins with omp_, or a weak definition, says nothing of what a function does.
// with: borrowed_names.part.c
#include "check.h"

#pragma omp begin declare target
int omp_count_threads(void);
int omp_get_ticket(void);
__attribute__((weak)) int replaced(void) { return 0; }
#pragma omp end declare target
void set_threads(int count);

int main(void) {
  int failures = 0, threads = 0, tickets = 0, before = omp_get_max_threads();
#pragma omp target map(threads)
  threads = omp_count_threads();
  CHECK(threads == 3);
#pragma omp target map(threads)
  threads = replaced();
  CHECK(threads == 3);
#pragma omp target map(tickets)
  {
    int ticket = omp_get_ticket();
#pragma omp parallel num_threads(4) reduction(+: tickets)
    tickets += ticket;
  }
  CHECK(tickets == 4);
#pragma omp target if(0)
  set_threads(before + 1);
  CHECK(omp_get_max_threads() == before);
  return failures;
}
