// snapshot: host amdgcn
void run(int *p) {
#pragma omp target teams num_teams(4) thread_limit(64) is_device_ptr(p)
#pragma omp parallel
  *p = 1;
}
