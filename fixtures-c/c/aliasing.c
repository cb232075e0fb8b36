// What the aliasing rules allow must survive optimisation.
#include "check.h"

struct Inner { int value; float real; };
struct Outer { long tag; struct Inner inner; int array[2]; };
union Either { int whole; float real; struct { short low, high; } halves; };
#define SEPARATE __attribute__((noinline)) static

SEPARATE int nested(struct Outer *outer, struct Inner *inner) { outer->inner.value = 1; inner->value = 2; return outer->inner.value; }
SEPARATE int element(struct Outer *outer, unsigned *any) { outer->array[1] = 1; *any = 2; return outer->array[1]; }
SEPARATE int bytes(int *whole, unsigned char *byte) { *whole = 1; *byte = 2; return *whole; }
SEPARATE int members(union Either *a, union Either *b) { a->whole = 0; b->halves.high = 0x3f80; return a->real; }
SEPARATE int copied(struct Inner *to, struct Inner *from, float *real) { *real = 1; *to = *from; return *real; }
SEPARATE int parts(_Complex double *z, double *part) { *z = 1; *part = 2; return *z; }
SEPARATE int pointers(int **typed, void **untyped) { *typed = 0; *untyped = typed; return *typed != 0; }

int main(void) {
  struct Outer outer;
  struct Inner other = {0, 2};
  union Either either;
  _Complex double z;
  int whole, *pointer;
  CHECK(nested(&outer, UNKNOWN(&outer.inner)) == 2 && element(&outer, UNKNOWN((unsigned *)&outer.array[1])) == 2);
  CHECK(bytes(&whole, UNKNOWN((unsigned char *)&whole)) == 2 && members(&either, UNKNOWN(&either)) == 1);
  CHECK(copied(&outer.inner, &other, UNKNOWN(&outer.inner.real)) == 2 && parts(&z, UNKNOWN((double *)&z)) == 2);
  CHECK(pointers(&pointer, UNKNOWN((void **)&pointer)));
}
