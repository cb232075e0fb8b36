// The limit of a region that runs on the host ends with the region.
// devices: cpu none
#include <omp.h>

int main(void) {
  int before = omp_get_thread_limit(), inside = 0, after = 0;
#pragma omp target thread_limit(2) if(0) map(inside)
#pragma omp parallel num_threads(5) reduction(+: inside)
  inside++;
#pragma omp parallel num_threads(5) reduction(+: after)
  after++;
  return !(inside == 2 && after == 5 && omp_get_thread_limit() == before);
}
