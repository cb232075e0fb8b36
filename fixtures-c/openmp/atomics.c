// Each form of `atomic`, from several threads.
#include "check.h"

static int calls;
#pragma omp declare target(calls)

static int one(void) {
#pragma omp atomic
  calls++;
  return 1;
}

static int forms(void) {
  int failures = 0, highest = 0, winners = 0, owner = -1, swapped = 0, slot = 0, shifted = 1, threads = 0;
  long tickets = 0, handed = 0;
  double lowest = 99, flipped = 3;
  float scaled = 0;
  _Bool any = 0;
  double _Complex turned = 1;
  struct { unsigned low : 7, high : 9; } bits = {0, 0};
  calls = 0;
#pragma omp parallel num_threads(6) reduction(+: winners, swapped, handed, threads)
  {
    int me = omp_get_thread_num(), won, seen = -2, old;
    long ticket;
    threads++;
#pragma omp atomic compare
    if (highest < me) highest = me;
#pragma omp atomic compare seq_cst
    lowest = me + 0.5 < lowest ? me + 0.5 : lowest;
#pragma omp atomic compare capture
    {
      won = owner == -1;
      if (won) owner = me;
      else seen = owner;
    }
    winners += won && seen == -2;
#pragma omp atomic capture acq_rel
    { old = slot; slot = me + 1; }
    swapped += old;
#pragma omp atomic capture
    ticket = tickets += one();
    handed += ticket;
#pragma omp atomic
    flipped = 1 - flipped;
#pragma omp atomic
    scaled += 0.5 * one();
#pragma omp atomic
    shifted <<= 1;
#pragma omp atomic
    bits.high += 2;
#pragma omp atomic
    turned *= 1.0i;
#pragma omp atomic write release
    any = me + 2;
#pragma omp flush
#pragma omp atomic read acquire
    old = shifted;
    winners += old < 2;
  }
  CHECK(threads == 6 && highest == 5 && lowest == 0.5 && winners == 1 && swapped + slot == 21);
  CHECK(tickets == 6 && handed == 21 && flipped == 3 && scaled == 3 && shifted == 64 && calls == 12);
  CHECK(turned == -1 && any == 1 && bits.low == 0 && bits.high == 12);
  return failures;
}

int main(void) {
  int failures = 0;
  EVERYWHERE(forms);
  return failures;
}
