// For the host's version of a function that asks a GPU for its kernel's mode.
#include "interface.h"

int8_t __kmpc_is_spmd_exec_mode(void) { return false; }
