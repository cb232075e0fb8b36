// A function that maps an input and an output may be called in place.
#include "check.h"

static void input_first(const int *in, int *out, int n) {
#pragma omp target map(to: in[0:n]) map(from: out[0:n])
  for (int i = 0; i < n; i++) out[i] = in[i] + 1;
}

static void output_first(int *out, const int *in, int n) {
#pragma omp target data map(from: out[0:n]) map(to: in[0:n])
#pragma omp target
  for (int i = 0; i < n; i++) out[i] = in[i] + 10;
}

static void unstructured(int *out, const int *in, int n) {
#pragma omp target enter data map(alloc: out[0:n]) map(to: in[0:n])
#pragma omp target
  for (int i = 0; i < n; i++) out[i] = in[i] + 100;
#pragma omp target exit data map(release: in[0:n]) map(from: out[0:n])
}

static void into_the_middle(const int *in, int *out) {
#pragma omp target map(to: in[0:8]) map(from: out[0:2])
  out[0] = out[1] = in[7];
}

typedef struct { int length, *items; } Vector;
#pragma omp declare mapper(Vector each) map(each, each.items[0:each.length])

static void through_mappers(Vector in, Vector out) {
#pragma omp target map(to: in) map(from: out)
  out.items[0] = in.items[0] * 2;
}

int main(void) {
  int failures = 0, a[8] = {1, 2, 3, 4, 5, 6, 7, 8};
  input_first(a, a, 8);
  output_first(a, a, 8);
  unstructured(a, a, 8);
  CHECK(a[0] == 112 && a[7] == 119);
  into_the_middle(a, a + 2);
  CHECK(a[1] == 113 && a[2] == 119 && a[3] == 119 && a[4] == 116);
  // What is present already stays where it is.
#pragma omp target data map(a)
  {
    a[0] = 0;
    input_first(a, a, 8);
    CHECK(a[0] == 0 && a[7] == 119);
  }
  CHECK(a[0] == 113 && a[7] == 120);
  through_mappers((Vector){1, a}, (Vector){1, a});
  CHECK(a[0] == 226);
  return failures;
}
