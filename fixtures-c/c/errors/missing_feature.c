#include <nmmintrin.h>

unsigned checksum(unsigned value) {
  return _mm_crc32_u32(0, value); // error: '_mm_crc32_u32' needs the target feature 'crc32'
}
