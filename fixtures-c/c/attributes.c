// with: attributes.part.c
#include "check.h"

static int order;
__attribute__((constructor(200))) static void second(void) { order = order * 10 + 2; }
__attribute__((constructor(150))) static void first(void) { order = order * 10 + 1; }
__attribute__((destructor)) static void last(void) { printf("destructor ran\n"); } // prints: destructor ran

__attribute__((weak)) int overridden(void) { return 1; }
__attribute__((weak)) extern int absent;
static void absent_function(void) __attribute__((weakref("nowhere")));
static int original(void) { return 3; }
int other_name(void) __attribute__((alias("original")));
int other_name(void);
#pragma weak weak_name = placed
struct { char tag; int *pointer; } variable = {4, &order};
extern __typeof__(variable) variable_alias __attribute__((alias("variable")));
int labelled(void) __asm__("defined_elsewhere");

__attribute__((section("entries"), used)) static const int entry_a[4] = {10}, entry_b[4] = {20};
extern const int __start_entries[], __stop_entries[];
__attribute__((aligned(256))) static char aligned;
__attribute__((aligned(128), noinline, cold, visibility("hidden"))) int placed(void) { return 6; }
struct __attribute__((packed)) Packed { char tag; long double value; int array[2]; };
typedef int __attribute__((may_alias)) AnyInt;
typedef unsigned Byte __attribute__((mode(QI)));
static int punned(float *real, AnyInt *whole) { *real = 1; *whole = 0; return *real; }
__attribute__((target("sse4.2,popcnt"))) static int bits(unsigned x) { return __builtin_popcount(x); }

int weak_name(void);

int main(void) {
  CHECK(weak_name() == 6);
  CHECK(order == 12 && overridden() == 2 && !&absent && !absent_function && other_name() == 3 && labelled() == 5);
  CHECK(variable_alias.tag == 4 && __stop_entries - __start_entries == 8 && __start_entries[0] + __start_entries[4] == 30);
  _Alignas(512) char local;
  CHECK(UNKNOWN((long)&aligned) % 256 == 0 && UNKNOWN((long)placed) % 128 == 0 && UNKNOWN((long)&local) % 512 == 0);
  struct Packed packed[2] = {[1] = {1, UNKNOWN(2.5), {3, 4}}};
  packed[0] = packed[1];
  CHECK(sizeof packed == 50 && packed[0].value == 2.5 && packed[UNKNOWN(1)].array[1] == 4 && (Byte)257 == 1);
  float real;
  CHECK(punned(UNKNOWN(&real), (AnyInt *)UNKNOWN(&real)) == 0 && bits(7) == 3);
}
