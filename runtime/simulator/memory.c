// Checks each access against the memory that a GPU's thread could reach, and explains those that fail.
#include <link.h>
#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "block.h"
#include "device_memory.h"
#include "pool.h"

static const Range EVERYTHING = {0, UINTPTR_MAX};

// Null when another OpenMP tool is in the way.
static const DeviceMemory *device_memory;

typedef struct {
  Range globals, block_shared;
} Image;

static bool holds(Range range, uintptr_t address, uint64_t size) {
  return address - range.begin < range.size && size <= range.size - (address - range.begin);
}

static int describe_if_own(struct dl_phdr_info *object, size_t, void *result) {
  Image image = {{object->dlpi_addr}, {(uintptr_t)object->dlpi_tls_data}};
  for (const ElfW(Phdr) *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum;
       segment++) {
    if (segment->p_type == PT_LOAD) image.globals.size = segment->p_vaddr + segment->p_memsz;
    if (segment->p_type == PT_TLS) image.block_shared.size = segment->p_memsz;
  }
  if (!holds(image.globals, (uintptr_t)&device_memory, 1)) return 0;
  *(Image *)result = image;
  return 1;
}

static const Image *own_image(void) {
  static thread_local Image image;
  if (!image.globals.size) dl_iterate_phdr(describe_if_own, &image);
  return &image;
}

static void find_tool(void) {
  // libomp only answers once it has looked at the machine.
  __ompcc_core_count();
  omp_control_tool(GET_DEVICE_MEMORY, 0, &device_memory);
}

void __ompcc_prepare_checks(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, find_tool);
}

static Range stack_of(const Lane *lane) {
  return (Range){(uintptr_t)lane->stack_top - STACK_STRIDE, STACK_STRIDE};
}
static Range all_stacks(const Block *block) {
  return (Range){(uintptr_t)block->stacks, (size_t)block->stack_count * STACK_STRIDE};
}

static void begin_report(const Block *block, const Site *site, const char *what) {
  char text[4200];
  snprintf(text, sizeof text, ";%.4096s;;%u;%u;;", site->file, site->line, site->column);
  bool is_known = site->expression[0];
  __ompcc_report_error(&(Location){.text = text}, "%s%s%s%s %s (team %u, thread %u)",
                       site->is_write ? "write" : "read", is_known ? " of '" : "", site->expression,
                       is_known ? "'" : "", what, block->number, lane_number(block, block->current));
}

[[noreturn]] static void report_other_stack(const Block *block, uintptr_t address, const Site *site) {
  begin_report(block, site, "touches another thread's stack");
  for (const Lane *lane = block->lanes; lane < block->lanes + block->kernel->threads; lane++)
    if (lane->stack_top && holds(stack_of(lane), address, 1))
      __ompcc_report_note(NULL, "it is a local variable of thread %u", lane_number(block, lane));
  __ompcc_report_note(NULL,
                      "a GPU's thread can only reach its own stack; declare the variable where the threads "
                      "share it, or use malloc");
  __ompcc_end_report();
}

static void describe(const char *lead, Allocation allocation) {
  if (allocation.host)
    __ompcc_report_note(NULL, "%s %zu bytes mapped from host address %#zx", lead, allocation.size,
                        allocation.host);
  else
    __ompcc_report_note(NULL, "%s %zu bytes from omp_target_alloc", lead, allocation.size);
}

static void describe_offset(uintptr_t begin, Allocation allocation, uintptr_t address, uint64_t size) {
  char lead[160];
  snprintf(lead, sizeof lead, "the access is to %zu bytes at offset %td of the nearest mapping, which is",
           size, (ptrdiff_t)(address - begin));
  describe(lead, allocation);
}

// Device memory lies among the host's, so what went wrong is a guess from what is near.
[[noreturn]] static void report_unmapped(const Block *block, uintptr_t address, uint64_t size,
                                         const Site *site) {
  Neighbours near = device_memory->survey(address);
  uintptr_t to_device =
      near.nearest.size ? distance_to(near.nearest.device, near.nearest.size, address) : UINTPTR_MAX;
  uintptr_t to_host =
      near.mirrored.size ? distance_to(near.mirrored.host, near.mirrored.size, address) : UINTPTR_MAX;
  const char *fix;
  if (address < 4096) {
    begin_report(block, site, "goes through a null pointer");
    fix =
        "map the pointer's data, as in map(p[0:n]), and the pointer itself if it is a 'declare target' "
        "variable";
  } else if (to_host == 0) {
    begin_report(block, site, "uses the host's address of mapped data");
    describe_offset(near.mirrored.host, near.mirrored, address, size);
    fix =
        "map the section through this pointer, as in map(s.p[0:n]), so that the device's copy of it is "
        "attached";
  } else if (to_device <= size + 8) {
    begin_report(block, site, "is outside the mapped section");
    describe_offset(near.nearest.device, near.nearest, address, size);
    fix = "make the section cover every index that the region uses; its form is [first:length]";
  } else if (near.released.size) {
    begin_report(block, site, "uses device memory after it was unmapped or freed");
    describe("it was", near.released);
    fix = "keep the data mapped, or allocated, until the last region that uses it has ended";
  } else {
    begin_report(block, site, "is not in any mapped data");
    if (to_host < to_device)
      describe_offset(near.mirrored.host, near.mirrored, address, size);
    else if (near.nearest.size)
      describe_offset(near.nearest.device, near.nearest, address, size);
    else
      __ompcc_report_note(NULL, "nothing is mapped");
    fix =
        "map what the pointer points to, as in map(p[0:n]) or map(s.p[0:n]), with a section that covers this "
        "index";
  }
  __ompcc_report_note(NULL, "%s", fix);
  __ompcc_end_report();
}

// The largest range around the address that stays clear of the stacks, which are still checked.
static Range beside_stacks(Range stacks, uintptr_t address) {
  uintptr_t end = stacks.begin + stacks.size;
  return address < stacks.begin ? (Range){0, stacks.begin} : (Range){end, UINTPTR_MAX - end};
}

static Range look_up(const Block *block, uintptr_t address, uint64_t size, const Site *site) {
  if (!device_memory || device_memory->shares_host_memory) return beside_stacks(all_stacks(block), address);
  const Range own[] = {{(uintptr_t)block->kernel->args, block->kernel->args_size},
                       own_image()->block_shared,
                       own_image()->globals};
  for (int i = 0; i < 3; i++)
    if (holds(own[i], address, size)) return own[i];
  Allocation found;
  if (device_memory->find(address, &found) && holds((Range){found.device, found.size}, address, size))
    return (Range){found.device, found.size};
  report_unmapped(block, address, size, site);
}

Range __ompcc_vgpu_find_range(uintptr_t address, uint64_t size, const Site *site) {
  Block *block = __ompcc_running_block;
  // Constructors run outside any kernel.
  if (!block) return EVERYTHING;
  uint32_t known = block->known_range_count < KNOWN_RANGES ? block->known_range_count : KNOWN_RANGES;
  for (uint32_t i = 0; i < known; i++)
    if (holds(block->known_ranges[i], address, size)) return block->known_ranges[i];
  if (size == 0) return (Range){};
  if (holds(stack_of(block->current), address, size)) return stack_of(block->current);
  if (holds(all_stacks(block), address, 1)) report_other_stack(block, address, site);
  Range range = look_up(block, address, size, site);
  return block->known_ranges[block->known_range_count++ % KNOWN_RANGES] = range;
}

void __ompcc_vgpu_check_stack(const char *function) {
  Block *block = __ompcc_running_block;
  if (!block || block->current->stack_top - (char *)__builtin_frame_address(0) <= STACK_SIZE) return;
  __ompcc_report_error(NULL, "'%s' overflows a thread's stack of %d KiB", function, STACK_SIZE >> 10);
  __ompcc_end_report();
}
