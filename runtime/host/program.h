// What the link has recorded about the program.
#ifndef OMPCC_PROGRAM_H
#define OMPCC_PROGRAM_H

#include <stdint.h>
#include <string.h>

// What the program has images for, such as "amdgcn:gfx90a,nvptx:sm_80". The link defines it.
extern const char __ompcc_devices[] __attribute__((weak, visibility("hidden")));

// The place in that list of the first image of a kind, such as "cpu:", or null.
static inline const char *find_image(const char *kind) {
  return __ompcc_devices ? strstr(__ompcc_devices, kind) : NULL;
}

typedef struct {
  uint64_t reserved;
  uint16_t version, kind;
  uint32_t flags;
  void *address, *name;
  uint64_t size, data;
  void *auxiliary;
} Entry;
extern const Entry __start_llvm_offload_entries[] __attribute__((weak, visibility("hidden")));
extern const Entry __stop_llvm_offload_entries[] __attribute__((weak, visibility("hidden")));

static inline bool requires_unified_shared_memory(void) {
  enum { REQUIRES_ENTRY = 0x10, UNIFIED_SHARED_MEMORY = 8 };
  for (const Entry *entry = __start_llvm_offload_entries; entry < __stop_llvm_offload_entries; entry++)
    if (entry->flags & REQUIRES_ENTRY && entry->data & UNIFIED_SHARED_MEMORY) return true;
  return false;
}

#endif
