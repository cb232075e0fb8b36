// Some threads of a team skip a barrier.
// devices: vgpu
// levels: -O2
// flags: -w
#include <omp.h>

int main(void) {
#pragma omp target parallel num_threads(8)
  if (omp_get_thread_num() < 5) {
#pragma omp barrier // fails: 5 of the threads of team 0 wait at a barrier that the others never reach
  }
  return 0;
}
