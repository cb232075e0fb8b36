// The types of omp.h, which cannot be included on a GPU, and the routines that the runtime itself calls.
#ifndef OMPCC_API_H
#define OMPCC_API_H

#include <stddef.h>
#include <stdint.h>

enum Schedule { SCHEDULE_STATIC = 1, SCHEDULE_DYNAMIC, SCHEDULE_GUIDED, SCHEDULE_AUTO };
#define SCHEDULE_MONOTONIC 0x80000000u

typedef uintptr_t AllocatorHandle;
enum { NULL_ALLOCATOR = 0, DEFAULT_ALLOCATOR = 1 };

int omp_get_level(void);
int omp_get_active_level(void);
int omp_get_thread_num(void);
int omp_get_num_threads(void);
int omp_get_supported_active_levels(void);
AllocatorHandle omp_get_default_allocator(void);

// The plugin fills this in when it loads an image.
typedef struct {
  uint32_t debug, device_count, device_number, dynamic_shared_size;
  uint64_t clock_frequency;
  const struct IndirectFunction {
    uintptr_t host;
    void *device;
  } *indirect_functions;
  uint64_t indirect_function_count, hardware_parallelism;
} DeviceEnvironment;
extern DeviceEnvironment __omp_rtl_device_environment __attribute__((visibility("protected")));

#endif
