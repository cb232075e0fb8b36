// flags: -std=c23
#include "check.h"

static unsigned _BitInt(200) large[2] = {5, 0x1234567890abcdef1234567890abcdef12345678uwb};
static _BitInt(7) small = -3;
static _BitInt(65) add(_BitInt(65) a, _BitInt(3) b, _BitInt(129) c) { return a + b + c; }

int main(void) {
  unsigned __int128 product = (unsigned __int128)UNKNOWN(~0ull) * ~0ull;
  CHECK(product >> 64 == ~1ull && product / ~0ull == ~0ull && product % 10 == 5 && (double)product == 0x1p128);
  switch (product) { case (unsigned __int128)~0ull * ~0ull: break; default: CHECK(0); }
  CHECK((__int128)UNKNOWN(-1e30) / 1000000000000000 == -1000000000000000);

  CHECK(large[1] >> 152 == 0x12 && (large[0] << 199) >> 199 == 1 && large[1] / large[1] == 1 && (char *)&large[1] - (char *)large == 32);
  unsigned _BitInt(4) nibble = UNKNOWN(15);
  CHECK(++nibble == 0 && nibble-- == 0 && nibble == 15 && small * small == 9 && add(-1, -2, 10) == 7);
  unsigned _BitInt(1) bit = UNKNOWN(2);
  CHECK(bit == 0);

  long double third = 1 / UNKNOWN(3.0L);
  CHECK(third != (double)third && (long)(third * 3e18L) == 1000000000000000000);
  __float128 quad = 1 / UNKNOWN((__float128)3);
  CHECK(quad != third && (long double)quad == third);

  // Within an expression, halves have the precision of floats.
  _Float16 half = UNKNOWN(2048), one = UNKNOWN(1);
  CHECK(half + one + one == 2050 && (_Float16)(half + one) == 2048 && half * half / half == half && -one < 0);

  bool truth = UNKNOWN(0.5);
  truth += 2;
  CHECK(truth == 1 && (truth -= 1) == 0 && (unsigned char)UNKNOWN(200.7) == 200 && UNKNOWN(-7) / 2 == -3);
  constexpr int seven = 7;
  typeof(nullptr) nothing = nullptr;
  enum : unsigned char { LAST = 255 } last = LAST;
  CHECK(seven == 7 && !nothing && nothing == (void *)0 && ++last == 0 && _Generic(1.0f, float: 1, default: 0));
}
