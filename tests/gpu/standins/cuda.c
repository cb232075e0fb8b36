// Stands in for libcuda.so, with one sm_80. Everything completes at once.
//
// The runtime's own RPC client is linked in. When an image uses it, a launch prints through it.
#include "hardware.h"
#include "standin.h"

enum { NOT_FOUND = 500, INVALID_VALUE = 1 };

#define GIVE(Type, value) return *(Type *)result = (value), 0

// clang-format off
SUCCEEDS(cuInit) SUCCEEDS(cuCtxGetDevice) SUCCEEDS(cuCtxSetCurrent) SUCCEEDS(cuCtxSetLimit)
SUCCEEDS(cuCtxEnablePeerAccess) SUCCEEDS(cuDeviceCanAccessPeer) SUCCEEDS(cuDeviceGetName) SUCCEEDS(cuDeviceGetUuid)
SUCCEEDS(cuDevicePrimaryCtxGetState) SUCCEEDS(cuDevicePrimaryCtxRelease_v2) SUCCEEDS(cuDevicePrimaryCtxSetFlags_v2)
SUCCEEDS(cuDeviceTotalMem_v2) SUCCEEDS(cuDriverGetVersion) SUCCEEDS(cuFuncSetAttribute) SUCCEEDS(cuModuleUnload)
SUCCEEDS(cuEventDestroy) SUCCEEDS(cuEventQuery) SUCCEEDS(cuEventRecord) SUCCEEDS(cuEventSynchronize)
SUCCEEDS(cuStreamAddCallback) SUCCEEDS(cuStreamDestroy) SUCCEEDS(cuStreamQuery) SUCCEEDS(cuStreamSynchronize)
SUCCEEDS(cuStreamWaitEvent) SUCCEEDS(cuOccupancyMaxPotentialBlockSize) SUCCEEDS(cuMemAllocAsync)
SUCCEEDS(cuMemFree_v2) SUCCEEDS(cuMemFreeAsync) SUCCEEDS(cuMemFreeHost) SUCCEEDS(cuMemcpyDtoDAsync)
SUCCEEDS(cuMemcpyPeerAsync) SUCCEEDS(cuMemsetD8Async) SUCCEEDS(cuMemsetD16Async) SUCCEEDS(cuMemsetD32Async)
SUCCEEDS(cuMemsetD2D8Async) SUCCEEDS(cuMemsetD2D16Async) SUCCEEDS(cuMemsetD2D32Async)
// clang-format on

int cuGetErrorString(int, void *result) { GIVE(const char *, "the stand-in refused"); }
int cuDeviceGetCount(void *result) { GIVE(int, 1); }
int cuDeviceGet(void *result, int) { GIVE(int, 0); }
int cuCtxGetLimit(void *result, int) { GIVE(size_t, 1024); }
int cuDevicePrimaryCtxRetain(void *result, int) { GIVE(void *, malloc(1)); }
int cuStreamCreate(void *result, unsigned) { GIVE(void *, malloc(1)); }
int cuEventCreate(void *result, unsigned) { GIVE(void *, malloc(1)); }
int cuFuncGetAttribute(void *result, int attribute, void *) { GIVE(int, attribute == 0 ? 1024 : 0); }
int cuLaunchHostFunc(void *, void (*function)(void *), void *data) { return function(data), 0; }

int cuDeviceGetAttribute(void *result, int attribute, int) {
  switch (attribute) {
    case 2: GIVE(int, 1024);       // Threads in a block.
    case 5: GIVE(int, INT32_MAX);  // Blocks in a grid.
    case 10: GIVE(int, 32);        // Lanes in a warp.
    case 16: GIVE(int, 108);       // Multiprocessors.
    case 39: GIVE(int, 2048);      // Threads in each.
    case 75: GIVE(int, 8);         // The major version.
    default: GIVE(int, 0);
  }
}

int cuMemAlloc_v2(void *result, size_t size) { GIVE(void *, allocate(size)); }
int cuMemAllocHost_v2(void *result, size_t size) { return cuMemAlloc_v2(result, size); }
int cuMemAllocManaged(void *result, size_t size, unsigned) { return cuMemAlloc_v2(result, size); }
int cuMemcpyHtoD(void *to, const void *from, size_t size) { return memcpy(to, from, size), 0; }
int cuMemcpyDtoH(void *to, const void *from, size_t size) { return cuMemcpyHtoD(to, from, size); }
int cuMemcpyHtoDAsync(void *to, const void *from, size_t size, void *) {
  return cuMemcpyHtoD(to, from, size);
}
int cuMemcpyDtoHAsync(void *to, const void *from, size_t size, void *) {
  return cuMemcpyHtoD(to, from, size);
}

static const char *image;
int cuModuleLoadDataEx(void *result, const char *bytes, unsigned, void *, void *) {
  GIVE(const char *, image = bytes);
}
int cuModuleGetFunction(Symbol **result, void *, const char *name) {
  return (*result = load_symbol(image, ".symtab", name)) ? 0 : NOT_FOUND;
}

extern char __llvm_rpc_client[];
static bool uses_rpc;

int cuModuleGetGlobal_v2(void **address, size_t *size, void *, const char *name) {
  Symbol *symbol = load_symbol(image, ".symtab", name);
  if (!symbol) return NOT_FOUND;
  bool is_client = strcmp(name, "__llvm_rpc_client") == 0;
  uses_rpc |= is_client;
  *address = is_client ? __llvm_rpc_client : symbol->memory;
  return *size = symbol->size, 0;
}

// The kernel's own section of attributes has one of kind 0x17 for each parameter.
static int parameter_count(const Symbol *kernel) {
  char name[256];
  snprintf(name, sizeof name, ".nv.info.%s", kernel->name);
  const Elf64_Shdr *section = find_section(image, name);
  const uint8_t *next = (const uint8_t *)image + section->sh_offset, *end = next + section->sh_size;
  int count = 0;
  for (; next < end; next += 4 + (next[0] == 4 ? next[2] | next[3] << 8 : 0)) count += next[1] == 0x17;
  return count;
}

int cuFuncGetParamInfo(const Symbol *kernel, size_t index, size_t *offset, size_t *size) {
  *offset = 8 * index, *size = 8;
  return index < (size_t)parameter_count(kernel) ? 0 : INVALID_VALUE;
}

// With one caller, the client's turns and lock are trivial.
uint64_t __ompcc_first_turn(void) { return 1; }
uint64_t __ompcc_next_turn(uint64_t) { return 0; }
int32_t __ompcc_is_my_turn(uint64_t) { return true; }
void __kmpc_critical(const Location *, int32_t, void *) {}
void __kmpc_end_critical(const Location *, int32_t, void *) {}

static void print_through_rpc(void) {
  struct {
    int small;
    double real;
    const char *first;
    int letter;
    long large;
    const char *second;
  } arguments = {-7,  2.5,      "a string that is long enough to need more than the first packet, or two",
                 'x', 1l << 40, ""};
  int length = __ompcc_print_on_host(
      STANDARD_OUTPUT, "%d %.2f [%s] %c %ld [%s] from a format that also takes two packets\n", &arguments);
  __ompcc_print_on_host(STANDARD_ERROR, "that was %d bytes\n", &length);
  __ompcc_print_on_host(STANDARD_OUTPUT, "no arguments\n", NULL);
}

// `extra` holds the arguments' address and, two entries on, the address of their size.
int cuLaunchKernel(const Symbol *kernel, unsigned blocks, unsigned, unsigned, unsigned threads, unsigned,
                   unsigned, unsigned, void *, void **, void **extra) {
  print_launch(kernel->name, blocks, threads, extra[1], parameter_count(kernel));
  if (uses_rpc) print_through_rpc();
  return 0;
}
