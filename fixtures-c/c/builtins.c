#include "check.h"
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static void bits(void) {
  unsigned x = UNKNOWN(0x00f0u);
  CHECK(__builtin_clz(x) == 24 && __builtin_clzl(x) == 56 && __builtin_ctzll(x) == 4 && __builtin_popcount(x) == 4);
  CHECK(__builtin_ffs(x) == 5 && __builtin_ffsl(x - x) == 0 && __builtin_parity(x + 1) == 1 && __builtin_clrsb(-x) == 23);
  CHECK(__builtin_bswap16(x) == 0xf000 && __builtin_bswap64(x) == 0xf0ull << 56 && __builtin_bitreverse8(x) == 0x0f);
  CHECK(__builtin_rotateleft32(x, 28) == 0xf && __builtin_rotateright8(x, 2) == 0x3c && __builtin_clzg(x - x, -1) == -1);
  CHECK(__builtin_align_up(x, 256) == 256 && __builtin_is_aligned(x, 16) && abs(-(int)x) == 240);
}

static void overflow(void) {
  int whole;
  unsigned char byte;
  unsigned long wide, carry;
  CHECK(__builtin_sadd_overflow(UNKNOWN(INT_MAX), 1, &whole) && whole == INT_MIN);
  CHECK(!__builtin_add_overflow(UNKNOWN(-1), 256ul, &byte) && byte == 255 && __builtin_mul_overflow(byte, 2, &byte));
  CHECK(__builtin_sub_overflow(UNKNOWN(1), 2, &wide) && wide == ~0ul && __builtin_umull_overflow(wide, 2, &wide));
  CHECK(!__builtin_mul_overflow(UNKNOWN(LONG_MIN), -1, &wide) && __builtin_addcl(wide, wide, 1, &carry) == 1 && carry == 1);
}

static void floating(void) {
  double nan = UNKNOWN(NAN), tiny = UNKNOWN(1e-310), x = UNKNOWN(-2.5);
  CHECK(isnan(nan) && !isfinite(nan) && isinf(UNKNOWN(-HUGE_VALL)) == -1 && !isnormal(tiny) && signbit(x) && signbit(-0.0L * -x));
  CHECK(fpclassify(tiny) == FP_SUBNORMAL && fpclassify(x - x) == FP_ZERO && isunordered(nan, x) && isless(x, 1) && !islessgreater(nan, x));
  CHECK(fabs(x) == 2.5 && floor(x) == -3 && ceilf(x) == -2 && round(x) == -3 && rint(x) == -2 && fmin(nan, x) == x && copysignl(1, x) == -1);
  CHECK(fma(x, x, 1) == 7.25 && __builtin_sqrt(x * x) == 2.5 && __builtin_powi(x, 2) == 6.25 && lround(x) == -3 && __builtin_fabsf16(x) == 2.5);
  int exponent;
  CHECK(__builtin_frexp(x, &exponent) == -0.625 && exponent == 2);
}

__attribute__((noinline)) static void *caller(void) { return __builtin_return_address(0); }

int main(void) {
  bits(), overflow(), floating();
  char buffer[16] = "abcdef";
  CHECK(__builtin_memmove(buffer + 1, buffer, UNKNOWN(3)) == buffer + 1 && __builtin_strcmp(buffer, "aabcef") == 0);
  CHECK(__builtin___memset_chk(buffer, 'x', 2, sizeof buffer) == buffer && __builtin_strlen(buffer) == 6);
  CHECK(__builtin_object_size(buffer + 4, 0) == 12 && __builtin_object_size(UNKNOWN(&buffer), 0) == -1ul);
  int n = 0;
  CHECK(__builtin_expect(n++, 1) == 0 && !__builtin_constant_p(n++) && n == 1 && __builtin_constant_p(3) && __builtin_choose_expr(0, "", 2) == 2);
  __builtin_prefetch(buffer + n++, 1);
  __builtin_assume(n == 2);
  CHECK(__builtin_assume_aligned(buffer, 1) == buffer && n == 2 && caller() && __builtin_frame_address(0) && __builtin_LINE() == __LINE__);
  __builtin_cpu_init();
  CHECK(__builtin_cpu_supports("sse2") && __builtin_addressof(n) == &n);
  if (n != 2) __builtin_unreachable();
}
