// Hands the program's images to libomptarget. The link defines the descriptor, and asks for this file.
#include <omp.h>
#include <stdlib.h>

#include "program.h"

extern struct Descriptor __ompcc_descriptor __attribute__((visibility("hidden")));
void __tgt_register_lib(struct Descriptor *);
void __tgt_unregister_lib(struct Descriptor *);

static void unregister(void) { __tgt_unregister_lib(&__ompcc_descriptor); }

__attribute__((constructor(FIRST_AND_LAST))) void __ompcc_register(void) {
  __tgt_register_lib(&__ompcc_descriptor);
  // A GPU's driver shuts down before destructors run. Otherwise an executable keeps its images for them.
  bool uses_gpu = has_gpu_image() && omp_get_num_devices() > 0;
  if (uses_gpu || !is_executable()) atexit(unregister);
}
