// Hands the program's images to libomptarget. The link defines the descriptor and calls this at start-up.
#include <stdlib.h>

extern struct Descriptor __ompcc_descriptor __attribute__((visibility("hidden")));
void __tgt_register_lib(struct Descriptor *);
void __tgt_unregister_lib(struct Descriptor *);

static void unregister(void) { __tgt_unregister_lib(&__ompcc_descriptor); }

void __ompcc_register(void) {
  __tgt_register_lib(&__ompcc_descriptor);
  atexit(unregister);
}
