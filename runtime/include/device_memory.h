// How vgpu's checks learn what the host has allocated on the device.
//
// The host's side is an OpenMP tool, which libomptarget tells of every allocation. An image reaches it
// through omp_control_tool, so no symbol has to be visible between the two.
#ifndef OMPCC_DEVICE_MEMORY_H
#define OMPCC_DEVICE_MEMORY_H

#include <stdint.h>

typedef struct {
  uintptr_t device, size;
  uintptr_t host;  // 0 for omp_target_alloc.
} Allocation;

// For a report. Each has size 0 if there is none.
typedef struct {
  Allocation nearest;   // On the device.
  Allocation mirrored;  // The one whose host memory is nearest.
  Allocation released;  // A former one that held the address.
} Neighbours;

typedef struct {
  bool shares_host_memory;  // requires unified_shared_memory
  bool (*find)(uintptr_t address, Allocation *found);
  Neighbours (*survey)(uintptr_t address);
} DeviceMemory;

// Its argument is where to put a pointer to the DeviceMemory.
enum { GET_DEVICE_MEMORY = 0x6f6d7063 };

static inline uintptr_t distance_to(uintptr_t begin, uintptr_t size, uintptr_t address) {
  return address < begin ? begin - address : address - begin < size ? 0 : address - begin - size + 1;
}

#endif
