// Debian pairs LLVM 22's omp.h with LLVM 19's libomp, which numbers the default memory space 0 and aborts
// on the traits of OpenMP 6.0. The link wraps the two functions that take either.
#include <dlfcn.h>
#include <omp.h>
#include <stdint.h>

omp_allocator_handle_t __real___kmpc_init_allocator(int32_t thread, omp_memspace_handle_t, int count,
                                                    omp_alloctrait_t *traits);
int32_t __kmpc_global_thread_num(void *location);

static bool libomp_is_older_than_header(void) {
  const omp_memspace_handle_t *own_default = dlsym(RTLD_DEFAULT, "omp_default_mem_space");
  return own_default && *own_default != omp_default_mem_space;
}

omp_allocator_handle_t __wrap___kmpc_init_allocator(int32_t thread, omp_memspace_handle_t space, int count,
                                                    omp_alloctrait_t *traits) {
  if (!libomp_is_older_than_header()) return __real___kmpc_init_allocator(thread, space, count, traits);
  // The newer traits say which devices should be near the memory or reach it.
  omp_alloctrait_t known[count + 1];
  int known_count = 0;
  for (int i = 0; i < count; i++)
    if (traits[i].key <= omp_atk_partition && traits[i].value != omp_atv_default)
      known[known_count++] = traits[i];
  return __real___kmpc_init_allocator(thread, space == omp_default_mem_space ? 0 : space, known_count, known);
}

omp_allocator_handle_t __wrap_omp_init_allocator(omp_memspace_handle_t space, int count,
                                                 omp_alloctrait_t *traits) {
  return __wrap___kmpc_init_allocator(__kmpc_global_thread_num(NULL), space, count, traits);
}
