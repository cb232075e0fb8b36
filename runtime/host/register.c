// Hands the program's images to libomptarget. The link defines the descriptor and calls this at start-up.
#include <stdint.h>
#include <stdlib.h>

extern struct Descriptor __ompcc_descriptor __attribute__((visibility("hidden")));
void __tgt_register_lib(struct Descriptor *);
void __tgt_unregister_lib(struct Descriptor *);
int32_t __kmpc_global_thread_num(const void *location);
int32_t __kmpc_bound_num_threads(const void *location);
void __kmpc_barrier(const void *location, int32_t thread);

static void unregister(void) {
  // libomp would finish `nowait` regions only after their images had gone. A barrier of one thread waits for just those.
  int32_t thread = __kmpc_global_thread_num(NULL);
  if (__kmpc_bound_num_threads(NULL) == 1) __kmpc_barrier(NULL, thread);
  __tgt_unregister_lib(&__ompcc_descriptor);
}

void __ompcc_register(void) {
  __tgt_register_lib(&__ompcc_descriptor);
  atexit(unregister);
}
