// Stands in for libhsa-runtime64.so, with one gfx90a of 104 compute units. Everything completes at once.
#include "standin.h"

enum { HOST = 1, GPU = 2, ERROR = 0x1000, KERNEL_DISPATCH = 2, IMPLICIT_ARGUMENTS = 256 };
typedef uint64_t Handle;
typedef int Visitor(Handle, void *data);

#define GIVE(Type, value) return *(Type *)result = (value), 0

// clang-format off
SUCCEEDS(hsa_init) SUCCEEDS(hsa_shut_down) SUCCEEDS(hsa_signal_destroy) SUCCEEDS(hsa_queue_destroy)
SUCCEEDS(hsa_executable_create) SUCCEEDS(hsa_executable_create_alt) SUCCEEDS(hsa_executable_destroy)
SUCCEEDS(hsa_executable_freeze) SUCCEEDS(hsa_executable_iterate_symbols) SUCCEEDS(hsa_executable_load_code_object)
SUCCEEDS(hsa_executable_load_agent_code_object) SUCCEEDS(hsa_code_object_deserialize)
SUCCEEDS(hsa_code_object_destroy) SUCCEEDS(hsa_code_object_reader_destroy) SUCCEEDS(hsa_amd_memory_pool_free)
SUCCEEDS(hsa_amd_agents_allow_access) SUCCEEDS(hsa_amd_memory_unlock) SUCCEEDS(hsa_amd_memory_fill)
SUCCEEDS(hsa_amd_register_system_event_handler) SUCCEEDS(hsa_amd_pointer_info)
// clang-format on

int hsa_status_string(int, void *result) { GIVE(const char *, "the stand-in refused"); }
int hsa_system_get_info(int, void *) { return ERROR; }
int hsa_iterate_agents(Visitor *visit, void *data) { return visit(HOST, data) ?: visit(GPU, data); }
int hsa_agent_iterate_isas(Handle agent, Visitor *visit, void *data) { return visit(agent, data); }
int hsa_amd_agent_iterate_memory_pools(Handle agent, Visitor *visit, void *data) {
  return visit(agent, data);
}

int hsa_agent_get_info(Handle agent, int attribute, void *result) {
  switch (attribute) {
    case 0: return strcpy(result, "gfx90a"), 0;
    case 6: GIVE(uint32_t, 64);          // Lanes in a wave.
    case 7: GIVE(uint16_t, 1024);        // Threads in a block.
    case 9: GIVE(uint32_t, UINT32_MAX);  // Threads in a grid.
    case 12: GIVE(uint32_t, 4);          // Queues.
    case 14: GIVE(uint32_t, 512);        // Packets in a queue.
    case 17: GIVE(uint32_t, agent == GPU);
    case 0xa002: GIVE(uint32_t, 104);  // Compute units.
    case 0xa00a: GIVE(uint32_t, 32);   // Waves in each.
    case 0xa011: return strcpy(result, "GPU-XX"), 0;
    case 0xa000: GIVE(uint32_t, 0);  // The chip.
    default: return ERROR;
  }
}

int hsa_isa_get_info_alt(Handle, int attribute, void *result) {
  static const char name[] = "amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack-";
  if (attribute == 0) GIVE(uint32_t, sizeof name - 1);
  return memcpy(result, name, sizeof name - 1), 0;
}

int hsa_amd_memory_pool_get_info(Handle pool, int attribute, void *result) {
  enum { FOR_ARGUMENTS = 1, FINE_GRAINED = 2, COARSE_GRAINED = 4 };
  switch (attribute) {
    case 0: GIVE(uint32_t, 0);  // The global segment.
    case 1: GIVE(uint32_t, pool == GPU ? COARSE_GRAINED : FINE_GRAINED | FOR_ARGUMENTS);
    case 2: GIVE(size_t, 1ul << 34);
    case 6:
    case 7: GIVE(size_t, 4096);
    default: GIVE(bool, true);
  }
}

int hsa_amd_agent_memory_pool_get_info(Handle, Handle, int, void *result) { GIVE(uint32_t, 1); }
int hsa_amd_memory_pool_allocate(Handle, size_t size, uint32_t, void *result) {
  GIVE(void *, allocate(size));
}
int hsa_amd_memory_lock(void *host, size_t, void *, int, void *result) { GIVE(void *, host); }
int hsa_memory_copy(void *to, const void *from, size_t size) { return memcpy(to, from, size), 0; }

static const char *image;
int hsa_code_object_reader_create_from_memory(const char *bytes, size_t, void *) { return image = bytes, 0; }
int hsa_executable_validate(Handle, void *result) { GIVE(uint32_t, 0); }

int hsa_executable_get_symbol_by_name(Handle, const char *name, const Handle *, Symbol **result) {
  return (*result = load_symbol(image, ".dynsym", name)) ? 0 : ERROR;
}

// The start of a kernel descriptor.
typedef struct {
  uint32_t shared_size, scratch_size, arguments_size;
} Descriptor;

int hsa_executable_symbol_get_info(Symbol *symbol, int attribute, void *result) {
  const Descriptor *descriptor = (const Descriptor *)symbol->memory;
  switch (attribute) {
    case 0: GIVE(uint32_t, strstr(symbol->name, ".kd") != NULL);
    case 9: GIVE(uint32_t, symbol->size);
    case 11: GIVE(uint32_t, descriptor->arguments_size);
    case 13: GIVE(uint32_t, descriptor->shared_size);
    case 14: GIVE(uint32_t, descriptor->scratch_size);
    case 15: GIVE(bool, false);  // A dynamic stack.
    case 21: GIVE(void *, symbol->memory);
    case 22: GIVE(void *, symbol);
    default: return ERROR;
  }
}

typedef struct {
  uint16_t header, dimensions, block_size[4];
  uint32_t grid_size[3], scratch_size, shared_size;
  Symbol *kernel;
  uint64_t *arguments, reserved;
  struct Signal *completion;
} Packet;

typedef struct Signal {
  _Atomic int64_t value;
  struct Queue *rung_for;
} Signal;

typedef struct Queue {
  uint32_t type, features;
  Packet *packets;
  Signal *doorbell;
  uint32_t size, reserved;
  uint64_t id, read, written;
} Queue;

int hsa_amd_signal_create(int64_t value, uint32_t, void *, uint64_t, Signal **result) {
  *result = calloc(1, sizeof **result);
  return (*result)->value = value, 0;
}
int hsa_signal_create(int64_t value, uint32_t, void *, Signal **result) {
  return hsa_amd_signal_create(value, 0, 0, 0, result);
}
int64_t hsa_signal_load_scacquire(Signal *signal) { return signal->value; }
int64_t hsa_signal_wait_scacquire(Signal *signal, int, int64_t, uint64_t, int) { return signal->value; }
void hsa_signal_store_screlease(Signal *signal, int64_t value) { signal->value = value; }
void hsa_signal_subtract_screlease(Signal *signal, int64_t value) { signal->value -= value; }

int hsa_amd_signal_async_handler(Signal *signal, int, int64_t, bool (*handle)(int64_t, void *), void *data) {
  return handle(signal->value, data), 0;
}

int hsa_amd_memory_async_copy(void *to, Handle, const void *from, Handle, size_t size, uint32_t, void *,
                              Signal *done) {
  memcpy(to, from, size);
  return done->value--, 0;
}

int hsa_queue_create(Handle, uint32_t size, uint32_t, void *, void *, uint32_t, uint32_t, Queue **result) {
  Queue *queue = *result = calloc(1, sizeof *queue);
  *queue = (Queue){.packets = calloc(size, sizeof(Packet)), .size = size};
  hsa_signal_create(0, 0, NULL, &queue->doorbell);
  return queue->doorbell->rung_for = queue, 0;
}
uint64_t hsa_queue_load_read_index_scacquire(Queue *queue) { return queue->read; }
uint64_t hsa_queue_add_write_index_relaxed(Queue *queue, uint64_t count) {
  return (queue->written += count) - count;
}

static void dispatch(const Packet *packet) {
  uint32_t size = ((const Descriptor *)packet->kernel->memory)->arguments_size,
           threads = packet->block_size[0];
  int slots = size % IMPLICIT_ARGUMENTS / 8;
  print_launch(packet->kernel->name, packet->grid_size[0] / threads, threads, packet->arguments, slots);
  // The kernel looks for the block count right after its own parameters.
  if (size >= IMPLICIT_ARGUMENTS && (uint32_t)packet->arguments[slots] != packet->grid_size[0] / threads)
    printf("the host and the kernel disagree on the number of arguments\n");
}

void hsa_signal_store_relaxed(Signal *signal, int64_t value) {
  signal->value = value;
  for (Queue *queue = signal->rung_for; queue && queue->read <= (uint64_t)value; queue->read++) {
    Packet *packet = &queue->packets[queue->read % queue->size];
    if ((uint8_t)packet->header == KERNEL_DISPATCH) dispatch(packet);
    if (packet->completion) packet->completion->value--;
  }
}
