// single, copyprivate, masked, sections, scope, critical and locks.
#include "check.h"

static int constructs(void) {
  int failures = 0, singles = 0, copied = 0, masked = -1, sections[3] = {0}, last = 0, scoped = 0, locked = 0;
  omp_lock_t lock;
  omp_init_lock(&lock);
#pragma omp parallel num_threads(5) reduction(+: copied)
  {
    int own[3] = {0};
    double scale = 0;
#pragma omp single copyprivate(own, scale)
    singles++, own[2] = 7, scale = 2;
    copied += own[2] * scale;
#pragma omp masked filter(3)
    masked = omp_get_thread_num();
#pragma omp sections lastprivate(last)
    {
      sections[0]++, last = 1;
#pragma omp section
      sections[1]++, last = 2;
#pragma omp section
      { sections[2]++, last = 3; }
    }
#pragma omp scope private(scale) reduction(+: scoped)
    scale = 1, scoped += scale;
    omp_set_lock(&lock);
    int before = locked;
    locked = before + scoped;
    omp_unset_lock(&lock);
  }
  omp_destroy_lock(&lock);
  CHECK(singles == 1 && copied == 70 && masked == 3 && last == 3 && scoped == 5 && locked == 25);
  CHECK(sections[0] == 1 && sections[1] == 1 && sections[2] == 1);
  return failures;
}

int main(void) {
  int failures = 0;
  EVERYWHERE(constructs);
  return failures;
}
