#include "check.h"

typedef int Ints __attribute__((vector_size(16)));
typedef float Floats __attribute__((vector_size(16)));
typedef unsigned char Bytes __attribute__((vector_size(4)));
typedef double Doubles __attribute__((vector_size(64)));
typedef float Triple __attribute__((ext_vector_type(3)));

static Ints constant = {1, 2, 3};
static Doubles twice(Doubles values) { return values + values; }
static Bytes wrapped(Bytes bytes) { return bytes + 200; }

int main(void) {
  Ints a = {UNKNOWN(5), -6, 7, 8}, b = a * 2 + constant;
  CHECK(b[0] == 11 && b[1] == -10 && b[3] == 16 && (a >> 1)[1] == -3 && (-a)[2] == -7 && (~a)[0] == -6 && (a % 4)[2] == 3);
  Ints mask = a > 6;
  CHECK(mask[0] == 0 && mask[2] == -1);
  a[UNKNOWN(1)] = 4;
  a <<= constant;
  CHECK(a[0] == 10 && a[1] == 16 && a[2] == 56 && a[3] == 8);
  Floats f = __builtin_convertvector(a, Floats) / 4;
  CHECK(f[0] == 2.5f && ((Ints)f)[3] == 0x40000000 && (f < 3)[0] == -1);
  Ints mixed = __builtin_shufflevector(a, b, 7, 0, 4, 2);
  CHECK(mixed[0] == 16 && mixed[1] == 10 && mixed[2] == 11);
  CHECK(__builtin_reduce_add(a) == 90 && __builtin_elementwise_max(a, b)[0] == 11 && __builtin_elementwise_sqrt(f)[1] == 2);
  CHECK(twice((Doubles){1, 2, 3, 4, 5, 6, 7, 8})[7] == 16 && (unsigned)wrapped((Bytes){100}) == 0xc8c8c82c);
  Triple t = {1, 2, UNKNOWN(3)};
  t.y += t.z;
  CHECK(t.x == 1 && t.y == 5 && (t * t).z == 9 && t.zyx.x == 3);
}
