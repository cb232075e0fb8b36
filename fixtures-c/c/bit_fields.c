#include "check.h"
#include <string.h>

enum Colour { RED, GREEN, BLUE };
struct Mixed { char before; int low : 3; unsigned high : 13; char after; _Bool flag : 1; enum Colour colour : 2; };
struct __attribute__((packed)) Packed { unsigned a : 7; unsigned long long wide : 63; signed char c : 2; };
struct Gaps { int a : 5; int : 0; int b : 5; int : 3; int c : 4; };
struct Huge { unsigned __int128 most : 100; __int128 rest : 28; };
union Overlay { unsigned short bits : 12; unsigned char byte; };

static struct Packed constant = {100, 0x7123456789abcdefull, -2};
static struct Gaps gaps = {-1, 2, -3};

int main(void) {
  struct Mixed m = {1, -2, 5000, 4, 7, BLUE};
  CHECK(m.before == 1 && m.low == -2 && m.high == 5000 && m.after == 4 && m.flag == 1 && m.colour == BLUE);
  CHECK((m.low = UNKNOWN(5)) == -3);
  CHECK((m.high += 4000) == 808 && m.low-- == -3 && --m.low == 3);
  CHECK(m.flag-- == 1 && m.flag == 0 && --m.flag == 1);
  CHECK(m.before == 1 && m.after == 4 && m.high - 1000 < 0);

  struct Packed p = {UNKNOWN(100), UNKNOWN(0x7123456789abcdefull), UNKNOWN(-2)};
  CHECK(sizeof p == 9 && memcmp(&p, &constant, sizeof p) == 0);
  p.wide = ~0ull;
  CHECK(p.a == 100 && p.wide == ~0ull >> 1 && p.c == -2);
  CHECK(gaps.a == -1 && gaps.b == 2 && gaps.c == -3);

  struct Huge h = {(unsigned __int128)UNKNOWN(3) << 98, -5};
  CHECK(h.most >> 98 == 3 && h.rest == -5);
  union Overlay o = {.bits = UNKNOWN(0xabc)};
  CHECK(o.byte == 0xbc);
  volatile struct Mixed v = m;
  v.high ^= 1;
  CHECK(v.high == 809 && v.low == 3);
}
