// Mappers: default and named, nested in other structs, on arrays, and in updates.
#include "check.h"

struct vector { int length; double *data; int unmapped; };
#pragma omp declare mapper(struct vector v) map(v.length, v.data[0:v.length])
#pragma omp declare mapper(first: struct vector v) map(to: v.length) map(from: v.data[0:1])
struct pair { int tag; struct vector halves[2]; long sum; };

int main(void) {
  int failures = 0;
  double a[3] = {1, 2, 3}, b[2] = {10, 20};
  struct pair pair = {100, {{3, a, 7}, {2, b, 8}}, 0};
#pragma omp target
  for (int h = 0; h < 2; h++)
    for (int i = 0; i < pair.halves[h].length; i++) pair.sum += pair.halves[h].data[i] += pair.tag;
  CHECK(pair.sum == 536 && a[2] == 103 && b[0] == 110 && pair.halves[1].data == b && pair.halves[1].unmapped == 8);

  struct vector v = {3, a, 0};
#pragma omp target enter data map(to: v)
  a[1] = 5;
#pragma omp target update to(v)
#pragma omp target
  v.data[0] = v.data[1] + 1;
#pragma omp target exit data map(from: v)
  CHECK(a[0] == 6 && !omp_target_is_present(a, omp_get_default_device()));
#pragma omp target map(mapper(first), tofrom: v)
  v.data[0] = v.length;
  CHECK(a[0] == 3);
#pragma omp target data map(v)
#pragma omp target map(iterator(i = 0:2), tofrom: b[i])
  b[0] = b[1] + v.data[0];
  CHECK(b[0] == 123);
  return failures;
}
