#include <omp.h>
#include <stdio.h>

#pragma omp begin declare target
static int failures;

static void expect_at(int line, long long got, long long want) {
  if (got == want) return;
  printf("line %d: got %lld, want %lld\n", line, got, want);
#pragma omp atomic
  failures++;
}
#pragma omp end declare target

#define EXPECT(got, want) expect_at(__LINE__, got, want)

// The host's failures and the device's.
static int all_failures(void) {
  int on_device;
#pragma omp target map(from: on_device)
  on_device = failures + omp_is_initial_device();
  return failures + on_device != 0;
}
