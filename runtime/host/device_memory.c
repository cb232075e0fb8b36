// Keeps the list of device allocations for vgpu's checks. Only a program with a vgpu image links this.
#include "device_memory.h"

#include <omp-tools.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>

#include "program.h"

enum { REMEMBERED_RELEASES = 1024 };

static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
static void *allocations;
static Allocation releases[REMEMBERED_RELEASES];
static uint64_t release_count;

// Those that overlap are equal.
static int compare(const void *left, const void *right) {
  const Allocation *a = left, *b = right;
  return a->device + a->size <= b->device ? -1 : b->device + b->size <= a->device;
}

static void on_data_operation(ompt_scope_endpoint_t endpoint, ompt_data_t *, ompt_data_t *, ompt_id_t *,
                              ompt_target_data_op_t operation, void *source, int, void *destination, int,
                              size_t size, const void *) {
  if (operation == ompt_target_data_alloc && endpoint == ompt_scope_end && destination && size) {
    Allocation *allocation = malloc(sizeof *allocation);
    if (!allocation) abort();
    *allocation = (Allocation){(uintptr_t)destination, size, (uintptr_t)source};
    pthread_rwlock_wrlock(&lock);
    Allocation **kept = tsearch(allocation, &allocations, compare);
    if (!kept) abort();
    if (*kept != allocation) **kept = *allocation, free(allocation);
    pthread_rwlock_unlock(&lock);
  } else if (operation == ompt_target_data_delete && endpoint == ompt_scope_begin) {
    pthread_rwlock_wrlock(&lock);
    Allocation **found = tfind(&(Allocation){(uintptr_t)source, 1}, &allocations, compare);
    if (found) {
      Allocation *allocation = *found;
      releases[release_count++ % REMEMBERED_RELEASES] = *allocation;
      tdelete(allocation, &allocations, compare);
      free(allocation);
    }
    pthread_rwlock_unlock(&lock);
  }
}

static bool find(uintptr_t address, Allocation *allocation) {
  pthread_rwlock_rdlock(&lock);
  Allocation **found = tfind(&(Allocation){address, 1}, &allocations, compare);
  if (found) *allocation = **found;
  pthread_rwlock_unlock(&lock);
  return found;
}

typedef struct {
  uintptr_t address;
  Neighbours found;
} Survey;

static void consider(const void *node, VISIT, void *argument) {
  Survey *survey = argument;
  Allocation each = **(Allocation *const *)node, *nearest = &survey->found.nearest,
             *mirrored = &survey->found.mirrored;
  uintptr_t address = survey->address;
  if (!nearest->size ||
      distance_to(each.device, each.size, address) < distance_to(nearest->device, nearest->size, address))
    *nearest = each;
  if (each.host && (!mirrored->size || distance_to(each.host, each.size, address) <
                                           distance_to(mirrored->host, mirrored->size, address)))
    *mirrored = each;
}

static Neighbours survey(uintptr_t address) {
  Survey survey = {address};
  pthread_rwlock_rdlock(&lock);
  twalk_r(allocations, consider, &survey);
  for (uint64_t age = 1; age <= release_count && age <= REMEMBERED_RELEASES && !survey.found.released.size;
       age++) {
    Allocation each = releases[(release_count - age) % REMEMBERED_RELEASES];
    if (address - each.device < each.size) survey.found.released = each;
  }
  pthread_rwlock_unlock(&lock);
  return survey.found;
}

static DeviceMemory memory = {.find = find, .survey = survey};

static int on_control(uint64_t command, uint64_t, void *argument, const void *) {
  if (command != GET_DEVICE_MEMORY) return 1;
  *(const DeviceMemory **)argument = &memory;
  return 0;
}

static int initialize(ompt_function_lookup_t look_up, int, ompt_data_t *) {
  memory.shares_host_memory = requires_unified_shared_memory();
  ompt_set_callback_t set_callback = (ompt_set_callback_t)look_up("ompt_set_callback");
  return set_callback(ompt_callback_target_data_op_emi, (ompt_callback_t)on_data_operation) ==
             ompt_set_always &&
         set_callback(ompt_callback_control_tool, (ompt_callback_t)on_control) == ompt_set_always;
}

static void finalize(ompt_data_t *) {}

// What the link asks for, to pull this file in.
const char __ompcc_track_device_memory;

// Weak, so that a tool in the program itself wins.
__attribute__((weak, visibility("default"))) ompt_start_tool_result_t *ompt_start_tool(unsigned,
                                                                                       const char *) {
  static ompt_start_tool_result_t tool = {initialize, finalize};
  return &tool;
}
