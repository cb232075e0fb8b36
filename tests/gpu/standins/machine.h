// Enough of the hardware layer for the RPC client to run on the host.
#include <sched.h>

#include "rpc.h"

static inline uint32_t thread_in_block(void) { return 0; }
static inline uint32_t warp_size(void) { return 32; }
static inline void relax(uint32_t) { sched_yield(); }
