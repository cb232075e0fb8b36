// Locks exclude the threads of a team, and a thread that spins on an atomic lets the others run.
#include "expect.h"

int main(void) {
  int inside = 0, entries = 0, turn = 0;
#pragma omp target map(tofrom: inside, entries, turn)
  {
    omp_lock_t lock;
    omp_nest_lock_t nest;
    omp_init_lock(&lock);
    omp_init_nest_lock(&nest);
#pragma omp parallel num_threads(40)
    {
      int others;
      omp_set_lock(&lock);
#pragma omp atomic capture
      others = inside++;
      EXPECT(others + omp_test_lock(&lock), 0);
#pragma omp atomic
      inside--;
      omp_unset_lock(&lock);

      omp_set_nest_lock(&nest);
      entries += omp_test_nest_lock(&nest);
      omp_unset_nest_lock(&nest);
      omp_unset_nest_lock(&nest);

      for (int seen = -1; seen < omp_get_num_threads() - omp_get_thread_num();) {
#pragma omp atomic read
        seen = turn;
        if (seen == omp_get_num_threads() - 1 - omp_get_thread_num()) {
#pragma omp atomic
          turn++;
        }
      }
    }
    omp_destroy_lock(&lock);
    omp_destroy_nest_lock(&nest);
  }
  EXPECT(entries, 80);
  EXPECT(turn, 40);
  return all_failures();
}
