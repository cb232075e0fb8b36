#include "check.h"
#include <immintrin.h>

#define LANES(type, vector, ...) (__builtin_memcmp(&(__typeof__(vector)[]){vector}, (type[]){__VA_ARGS__}, sizeof(vector)) == 0)

static void sse2(void) {
  __m128i a = _mm_setr_epi32(UNKNOWN(1), 2, -3, 4);
  __m128 x = _mm_cvtepi32_ps(a), y = _mm_set1_ps(2);
  CHECK(LANES(int, _mm_shuffle_epi32(a, 0x1b), 4, -3, 2, 1) && LANES(int, _mm_slli_si128(a, 4), 0, 1, 2, -3));
  CHECK(LANES(float, _mm_shuffle_ps(x, y, 0x07), 4, 2, 2, 2) && LANES(float, _mm_min_ps(x, y), 1, 2, -3, 2));
  CHECK(_mm_movemask_ps(_mm_cmplt_ps(x, y)) == 5 && _mm_extract_epi16(a, 4) == 0xfffd);
  CHECK(LANES(long, _mm_mul_epu32(a, a), 1, 0xfffffffa00000009) && (_mm_getcsr() & _MM_ROUND_MASK) == 0);
}

__attribute__((target("sse4"))) static void sse4(void) {
  CHECK(_mm_crc32_u32(0, UNKNOWN(7)) == 419477706 && _mm_popcnt_u32(UNKNOWN(77)) == 4);
}

__attribute__((target("avx2,fma"))) static void avx2(void) {
  CHECK(_mm_crc32_u32(0, UNKNOWN(7)) == 419477706);
  __m256d x = _mm256_setr_pd(UNKNOWN(1.5), 2, 3, 4), y = _mm256_fmadd_pd(x, x, x);
  CHECK(LANES(double, _mm256_permute2f128_pd(x, y, 0x21), 3, 4, 3.75, 6) && LANES(double, _mm256_floor_pd(x), 1, 2, 3, 4));
  CHECK(LANES(double, _mm256_extractf128_pd(y, 1), 12, 20) && LANES(double, _mm256_blend_pd(x, y, 5), 3.75, 2, 12, 4));
  double table[] = {10, 11, 12, 13};
  CHECK(LANES(double, _mm256_i32gather_pd(table, _mm_setr_epi32(3, 0, 0, 2), 8), 13, 10, 10, 12));
}

int main(void) {
  sse2();
  if (__builtin_cpu_supports("sse4.2")) sse4();
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) avx2();
  float in[5] = {0, 1, 2, 3, UNKNOWN(4)}, out[4];
  __m128 values = _mm_loadu_ps(in + 1);
  _mm_storeu_ps(out, _mm_add_ps(_mm_mul_ps(values, values), _mm_set1_ps(0.5f)));
  CHECK(out[0] == 1.5f && out[3] == 16.5f);
  __m128i whole = _mm_add_epi32(_mm_set_epi32(4, 3, 2, 1), _mm_set1_epi32(10));
  CHECK(_mm_cvtsi128_si32(whole) == 11);
  _mm_prefetch((const char *)in, _MM_HINT_T0);
  _mm_pause();
}
