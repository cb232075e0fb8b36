// snapshot: host cpu
int linked;
#pragma omp declare target link(linked)
int get(void) { return linked; }
#pragma omp declare target enter(get) indirect
