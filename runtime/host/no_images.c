// libomptarget starts when it is given an image, and crashes if it is called before.
#include <stdlib.h>

#include "program.h"

// Weak, since libomp can answer some questions about devices alone.
__attribute__((weak, visibility("default"))) void __tgt_rtl_init(void), __tgt_rtl_deinit(void);

__attribute__((constructor(FIRST_AND_LAST))) void __ompcc_start_without_images(void) {
  if (!__tgt_rtl_init) return;
  __tgt_rtl_init();
  if (!is_executable()) atexit(__tgt_rtl_deinit);
}
