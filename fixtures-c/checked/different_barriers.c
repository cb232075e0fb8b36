// The threads of a team go to different barriers.
// devices: vgpu
// levels: -O2
// flags: -w
#include <omp.h>

static void even(void) {
#pragma omp barrier
}

static void odd(void) {
#pragma omp barrier
}

static void split(void) {
#pragma omp parallel num_threads(6)
  omp_get_thread_num() % 2 ? odd() : even();
}

int main(void) {
#pragma omp target
  split();
  return 0;
}
// fails: is at another
// fails: different_barriers.c:8:
// fails: different_barriers.c:12:
