// A client of the RPC server in libomptarget's GPU plugins. One thread of the device uses port 0 at a time.
//
// The two ends take turns to own the packet. It is ours while the inbox equals the outbox.
#include "hardware.h"

enum { PRINTF_TO_STDOUT = 0x63000015, PRINTF_TO_STDERR = 0x63000016, PACKET_WORDS = 8 };

// The plugin fills this in, and only starts its server for an image that has it.
__attribute__((visibility("protected"))) struct {
  uint32_t port_count;
  uint32_t *inbox, *outbox;
  volatile struct {
    uint64_t lanes;
    uint32_t opcode;
  } *header;
  volatile uint64_t *packet;
  uint32_t locks[128];
} __llvm_rpc_client;
#define PORT __llvm_rpc_client

static void wait_for_packet(void) {
  uint32_t outbox = __atomic_load_n(PORT.outbox, __ATOMIC_RELAXED);
  while (__atomic_load_n(PORT.inbox, __ATOMIC_RELAXED) != outbox) relax(0);
  __atomic_thread_fence(__ATOMIC_ACQUIRE);
}

static void hand_over_packet(void) {
  __atomic_thread_fence(__ATOMIC_RELEASE);
  __atomic_store_n(PORT.outbox, !__atomic_load_n(PORT.outbox, __ATOMIC_RELAXED), __ATOMIC_RELAXED);
  wait_for_packet();
}

// Its length and then its bytes, over as many packets as that takes.
__attribute__((noinline)) static void send(const unsigned char *bytes, uint64_t size) {
  PORT.packet[0] = size;
  uint32_t word = 1;
  for (uint64_t sent = 0; sent < size; sent += 8) {
    if (word == PACKET_WORDS) hand_over_packet(), word = 0;
    uint64_t value = 0;
    for (uint64_t i = 0; i < 8 && sent + i < size; i++) value |= (uint64_t)bytes[sent + i] << 8 * i;
    PORT.packet[word++] = value;
  }
  hand_over_packet();
}

static void send_string(const char *text) {
  uint64_t length = 0;
  while (text[length++]) {
  }
  send((const unsigned char *)text, length);
}

// The server answers the format with the size of its arguments, and those with each string that it needs.
static int converse(enum Stream stream, const char *format, const void *arguments) {
  wait_for_packet();
  PORT.header->lanes = 1;
  PORT.header->opcode = stream == STANDARD_OUTPUT ? PRINTF_TO_STDOUT : PRINTF_TO_STDERR;
  send_string(format);
  send(arguments, PORT.packet[0]);
  while (PORT.packet[1]) send_string((const char *)PORT.packet[1]);
  return PORT.packet[0];
}

int __ompcc_print_on_host(enum Stream stream, const char *format, const void *arguments) {
  int result = 0;
  for (uint64_t turns = __ompcc_first_turn(); turns; turns = __ompcc_next_turn(turns))
    if (__ompcc_is_my_turn(turns)) {
      __kmpc_critical(NULL, 0, PORT.locks);
      result = converse(stream, format, arguments);
      __kmpc_end_critical(NULL, 0, PORT.locks);
    }
  return result;
}
