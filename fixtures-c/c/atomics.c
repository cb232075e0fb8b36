// flags: -pthread
#include "check.h"
#include <pthread.h>
#include <stdatomic.h>

struct Odd { char bytes[3]; };
struct Large { long values[5]; };

static _Atomic int count;
static _Atomic double real;
static _Atomic long double wide;
static _Atomic(struct Large) large;
static long plain, locked;
static atomic_flag lock = ATOMIC_FLAG_INIT;
static _Thread_local int mine = 5;

static void *work(void *unused) {
  for (int i = 0; i < 10000; i++) {
    count++, real += 0.5, wide += 1, mine++;
    __sync_fetch_and_add(&plain, 2);
    struct Large seen = large, next;
    do next = seen, next.values[4]++; while (!atomic_compare_exchange_weak(&large, &seen, next));
    while (atomic_flag_test_and_set_explicit(&lock, memory_order_acquire)) {}
    locked++;
    atomic_flag_clear_explicit(&lock, memory_order_release);
  }
  CHECK(mine == 10005);
  return unused;
}

int main(void) {
  pthread_t other;
  pthread_create(&other, 0, work, 0);
  work(0);
  pthread_join(other, 0);
  struct Large total = large;
  CHECK(count == 20000 && real == 10000 && wide == 20000 && plain == 40000 && locked == 20000 && total.values[4] == 20000);

  _Atomic(struct Odd) odd = (struct Odd){{1, 2, 3}};
  struct Odd expected = {{1, 2, 4}}, desired = {{7, 8, 9}};
  CHECK(!atomic_compare_exchange_strong(&odd, &expected, desired) && expected.bytes[2] == 3);
  CHECK(atomic_compare_exchange_strong(&odd, &expected, desired) && atomic_exchange(&odd, expected).bytes[0] == 7);
  int array[4];
  int *_Atomic pointer = array;
  CHECK(pointer++ == array && atomic_fetch_add(&pointer, 2) == array + 1 && --pointer == array + 2);
  _Atomic signed char narrow = 127;
  _Atomic _Bool flag = 0;
  CHECK(++narrow == -128 && (narrow /= -4) == 32 && (narrow <<= 1) == 64 && (narrow *= 0.5) == 32 && (flag += 2) == 1);
  _Atomic __int128 huge = 1;
  CHECK((huge <<= 100) >> 100 == 1 && atomic_fetch_add(&huge, 1) + 1 == huge);

  unsigned word = 12;
  CHECK(__atomic_nand_fetch(&word, 10, __ATOMIC_RELAXED) == ~8u && __atomic_fetch_min(&word, 3, __ATOMIC_SEQ_CST) == ~8u);
  CHECK(__sync_val_compare_and_swap(&word, 3, 4) == 3 && !__sync_bool_compare_and_swap(&word, 3, 5));
  CHECK(__sync_or_and_fetch(&word, 1) == 5 && __sync_lock_test_and_set(&word, 9) == 5);
  __sync_lock_release(&word);
  __sync_synchronize();
  atomic_thread_fence(UNKNOWN(memory_order_acquire));
  atomic_signal_fence(memory_order_seq_cst);
  CHECK(word == 0 && atomic_is_lock_free(&count) && __atomic_is_lock_free(UNKNOWN(4), &word));
}
