// A kernel that a bound host thread launches is not confined to that thread's core.
// devices: cpu
// levels: -O2
// env: OMP_PROC_BIND=true OMP_PLACES=threads
#define _GNU_SOURCE
#include <omp.h>
#include <sched.h>

int main(void) {
  int usable = 0, cores = omp_get_num_procs();
#pragma omp parallel num_threads(1)
#pragma omp target parallel num_threads(2) map(from: usable)
  if (omp_get_thread_num() == 1) {
    cpu_set_t allowed;
    sched_getaffinity(0, sizeof allowed, &allowed);
    usable = CPU_COUNT(&allowed);
  }
  return usable != cores;
}
