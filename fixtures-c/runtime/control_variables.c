// Each task has its own control variables, inherited from its parent and dropped at its end.
#include "expect.h"

static void check_nesting(int outer_thread) {
#pragma omp parallel if (0)
  {
    EXPECT(omp_get_level(), 2);
    EXPECT(omp_get_active_level(), 1);
    EXPECT(omp_get_team_size(1), 3);
    EXPECT(omp_get_team_size(2), 1);
    EXPECT(omp_get_team_size(3), -1);
    EXPECT(omp_get_ancestor_thread_num(0), 0);
    EXPECT(omp_get_ancestor_thread_num(1), outer_thread);
    EXPECT(omp_get_max_threads(), 4 + outer_thread);
    omp_set_num_threads(2);
  }
}

static void check_tasks(void) {
  EXPECT(omp_in_explicit_task(), 0);
#pragma omp task final(1)
  {
    omp_set_dynamic(1);
#pragma omp task
    EXPECT(omp_in_final() && omp_in_explicit_task() && omp_get_dynamic(), 1);
#pragma omp parallel num_threads(1)
    EXPECT(omp_in_final() || omp_in_explicit_task(), 0);
    EXPECT(omp_in_final(), 1);
  }
#pragma omp taskwait
  EXPECT(omp_in_final() || omp_get_dynamic(), 0);
}

int main(void) {
  omp_set_schedule(omp_sched_guided, 9);
  for (int launch = 0; launch < 2; launch++) {
#pragma omp target
    {
      omp_sched_t kind;
      int chunk;
      omp_get_schedule(&kind, &chunk);
      EXPECT(kind, omp_sched_static);
      EXPECT(omp_get_level() + omp_in_parallel() + omp_get_team_num(), 0);
      omp_set_schedule(omp_sched_dynamic, 5);
      omp_set_num_threads(3);
#pragma omp parallel private(kind, chunk)
      {
        int me = omp_get_thread_num();
        EXPECT(omp_get_num_threads(), 3);
        omp_get_schedule(&kind, &chunk);
        EXPECT(kind * 100 + chunk, omp_sched_dynamic * 100 + 5);
        omp_set_num_threads(4 + me);
#pragma omp barrier
        check_nesting(me);
        check_tasks();
        EXPECT(omp_get_max_threads(), 4 + me);
      }
      EXPECT(omp_get_max_threads(), 3);
    }
  }
  int last = omp_get_num_devices() - 1;
#pragma omp target device(last)
  EXPECT(omp_get_device_num(), last);
  return all_failures();
}
