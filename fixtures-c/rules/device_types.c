// snapshot: cir cpu-cir cpu
int both = 1, host_only = 2, unmarked = 3;
#pragma omp declare target to(both)
#pragma omp declare target enter(host_only) device_type(host)
int device_only(void) { return both; }
#pragma omp declare target enter(device_only) device_type(nohost)
