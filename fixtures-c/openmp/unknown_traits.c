// A name that the compiler does not know matches nothing, whatever stands beside it.
#include "check.h"

static int variant(void) { return 1; }

#pragma omp declare variant(variant) match(device = {kind(any), arch("gcn")})
static int other_architecture(void) { return 0; }

#pragma omp declare variant(variant) match(device = {kind(any)}, implementation = {vendor(score(2): llvm, acme)})
static int other_vendor(void) { return 0; }

#pragma omp declare variant(variant) match(device = {arch(gcn)}, implementation = {extension(match_none)})
static int not_that_architecture(void) { return 0; }

#pragma omp begin declare variant match(device = {kind(any, quantum)})
static int other_kind(void) { return 1; }
#pragma omp end declare variant
static int other_kind(void) { return 0; }

static int chosen(void) {
  return other_architecture() + 2 * other_vendor() + 4 * other_kind() + 8 * not_that_architecture();
}

int main(int count, char **arguments) {
  int failures = 0, on_device = 0, threads = 0;
#pragma omp target map(from: on_device)
  on_device = chosen();
  CHECK(chosen() == 8 && on_device == 8);
#pragma omp metadirective when(user = {condition(count > 0)}, device = {kind(host), arch(gcn)}: parallel num_threads(2))
  __atomic_fetch_add(&threads, 1, __ATOMIC_RELAXED);
  CHECK(threads == 1);
  return failures;
}
