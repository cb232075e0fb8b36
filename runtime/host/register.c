// Hands the program's images to libomptarget. The link defines the descriptor, and asks for this file.
#include <omp.h>
#include <stdint.h>
#include <stdlib.h>

#include "program.h"

extern struct Descriptor __ompcc_descriptor __attribute__((visibility("hidden")));
void __tgt_register_lib(struct Descriptor *);
void __tgt_unregister_lib(struct Descriptor *);
int32_t __kmpc_global_thread_num(const void *location);
int32_t __kmpc_bound_num_threads(const void *location);
void __kmpc_barrier(const void *location, int32_t thread);

// libomp would finish `nowait` regions only after their images had gone. A barrier of one thread waits for just those.
__attribute__((destructor(FIRST_AND_LAST))) static void finish_regions(void) {
  int32_t thread = __kmpc_global_thread_num(NULL);
  if (__kmpc_bound_num_threads(NULL) == 1) __kmpc_barrier(NULL, thread);
}

static void unregister(void) {
  finish_regions();
  __tgt_unregister_lib(&__ompcc_descriptor);
}

__attribute__((constructor(FIRST_AND_LAST))) void __ompcc_register(void) {
  __tgt_register_lib(&__ompcc_descriptor);
  // A GPU's driver shuts down before destructors run. Otherwise an executable keeps its images for them.
  bool uses_gpu = has_gpu_image() && omp_get_num_devices() > 0;
  atexit(uses_gpu || !is_executable() ? unregister : finish_regions);
}
