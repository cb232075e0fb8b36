// The header's inline functions cost nothing until they are used, and many need no target builtin.
#include "check.h"
#include <immintrin.h>

int main(void) {
  float in[5] = {0, 1, 2, 3, UNKNOWN(4)}, out[4];
  __m128 values = _mm_loadu_ps(in + 1);
  _mm_storeu_ps(out, _mm_add_ps(_mm_mul_ps(values, values), _mm_set1_ps(0.5f)));
  CHECK(out[0] == 1.5f && out[3] == 16.5f);
  __m128i whole = _mm_add_epi32(_mm_set_epi32(4, 3, 2, 1), _mm_set1_epi32(10));
  CHECK(_mm_cvtsi128_si32(whole) == 11);
  _mm_prefetch((const char *)in, _MM_HINT_T0);
  _mm_pause();
}
