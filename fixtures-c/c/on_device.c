// The parts of C that a GPU's calling convention, address spaces or lack of a support library touch.
// flags: -g
#include <complex.h>
#include <stdarg.h>
#include <stdatomic.h>

struct Mixed { char tag; int low : 5; double real; long rest[3]; };
struct Odd { char bytes[3]; };

#pragma omp declare target
static const char *const names[] = {"zero", "one"};
static int table[100] = {[7] = 3}, *const seventh = &table[7];
static _Atomic(struct Odd) odd;
#pragma omp end declare target

static struct Mixed changed(struct Mixed mixed) { mixed.low--, mixed.rest[2]++; return mixed; }
static void increment(int **target) { ++**target; }

static double total(int count, ...) {
  va_list list, copy;
  va_start(list, count);
  va_copy(copy, list);
  double sum = va_arg(copy, int);
  while (count--) {
    sum += va_arg(list, int);
    sum += va_arg(list, double);
    sum += va_arg(list, struct Mixed).real;
  }
  va_end(copy), va_end(list);
  return sum;
}

int main(void) {
  int failed = 0, one = 1;
  struct { long double value; } carried[2] = {{1.25L}};
#pragma omp target map(failed, carried)
  {
#define CHECK(...) failed = failed || (__VA_ARGS__) ? failed : __LINE__
    struct Mixed mixed = {'a', -15, 0.5, {1, 2, 3}}, other = changed(mixed);
    CHECK(other.low == -16 && other.rest[2] == 4 && mixed.rest[2] == 3);
    CHECK(changed(other).rest[2] == 5 && (one ? other : mixed).low == -16 && (struct Mixed){one}.tag == 1);
    CHECK(total(2, one, 2.0f, mixed, 'a', 0.25, other) == 102.25);
    CHECK(names[one][2] == 'e' && *seventh == 3 && table[one] == 0);

    double complex z = 3 + 4 * I * one, w = one - 2 * I;
    CHECK(z * w == 11 - 2 * I && z / w == -1 + 2 * I && cimag(conj(z)) == -4);
    unsigned __int128 wide = (unsigned __int128)one << 100;
    CHECK(wide / (one + 2) % 1000 == 125 && (double)wide == 0x1p100 && (__int128)(0x1p70 * one) >> 70 == 1);
    CHECK((float)-(__int128)(wide + (wide >> 24) + 1) == -0x1.000002p100f && (double)(wide >> 98) == 4);
    CHECK((__int128)(-0x1.0000000000001p64 * one) == -((__int128)1 << 64) - 4096 && (double)(0 - (wide >> 100)) == 0x1p128);
    _Float16 half = one;
    CHECK(half / 4 + half == 1.25);

    int count = 0, lengths[one + 2];
    { __attribute__((cleanup(increment))) int *counter = &count; }
    lengths[2] = sizeof lengths;
    CHECK(count == 1 && lengths[2] == 12 && __builtin_clz(one) == 31 && __builtin_add_overflow(one, 0x7fffffff, &count));
    _Atomic float on_stack = one;
    CHECK((on_stack *= 3) == 3 && atomic_exchange(&on_stack, 5) == 3 && __atomic_add_fetch(&lengths[2], 1, 0) == 13);
#pragma omp atomic
    count += changed((struct Mixed){}).rest[2];
    CHECK(count == -0x7fffffff);
    struct Odd expected = {};
    CHECK(atomic_compare_exchange_strong(&odd, &expected, ((struct Odd){{1, 2, 3}})));
    expected = odd;
    CHECK(expected.bytes[2] == 3);
    carried[1] = carried[0];
  }
  return failed ? failed : carried[1].value != 1.25L;
}
