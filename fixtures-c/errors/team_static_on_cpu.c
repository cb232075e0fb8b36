#include <omp.h>

void count(void) {
#pragma omp target teams
  {
    static int own; // error: supported only on a GPU
#pragma omp allocate(own) allocator(omp_pteam_mem_alloc)
    own++;
  }
}
