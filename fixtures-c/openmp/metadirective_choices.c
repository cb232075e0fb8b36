// Which variant of a metadirective is chosen. Each variant asks for its own number of threads.
// env: OMP_MAX_ACTIVE_LEVELS=4
#include "check.h"

#define TEN (10)
#define COUNT if (omp_get_thread_num() == 0) threads = omp_get_num_threads()

static int in_device_code(void) {
  int threads;
#pragma omp metadirective when(construct = {target}: parallel num_threads(3)) otherwise(parallel num_threads(2))
  COUNT;
  return threads;
}

static int by_constructs(void) {
  int failures = 0, threads = 0;
#pragma omp target map(threads)
  threads = in_device_code();
  CHECK(threads == 3 && in_device_code() == 2);

#pragma omp target map(threads)
#pragma omp metadirective when(construct = {target}: teams num_teams(1))
#pragma omp metadirective when(construct = {target}: parallel num_threads(2)) \
    when(construct = {target, teams}: parallel num_threads(3)) when(construct = {teams, target}: nothing)
  COUNT;
  CHECK(threads == 3);

#pragma omp target data map(to: failures)
  {
#pragma omp parallel for num_threads(1)
    for (int i = 0; i < 1; i++) {
#pragma omp metadirective when(construct = {parallel}: parallel num_threads(2)) \
    when(construct = {for}: parallel num_threads(3)) when(construct = {target, for}: parallel num_threads(4))
      COUNT;
    }
#pragma omp metadirective when(construct = {parallel}: parallel num_threads(2)) otherwise(parallel num_threads(5))
    if (omp_get_thread_num() == 0) threads = 10 * threads + omp_get_num_threads();
  }
  CHECK(threads == 35);
  return failures;
}

static int by_score(int yes, int no) {
  int failures = 0, threads = 0;
#pragma omp metadirective when(user = {condition(yes)}: parallel num_threads(2)) \
    when(user = {condition(score(TEN): !no)}: parallel num_threads(3)) \
    when(user = {condition(score(20): no)}: parallel num_threads(4))
  COUNT;
  CHECK(threads == 3);
#pragma omp metadirective when(user = {condition(yes)}: parallel num_threads(2)) \
    when(device = {kind(host)}: parallel num_threads(4))
  COUNT;
  CHECK(threads == 4);
#pragma omp metadirective when(user = {condition(yes)}: parallel num_threads(2)) \
    when(user = {condition(yes)}, implementation = {vendor(llvm)}: parallel num_threads(5))
  COUNT;
  CHECK(threads == 5);
#pragma omp metadirective when(user = {condition(TEN < 5)}: parallel num_threads(2)) \
    when(user = {condition(no)}: parallel num_threads(3)) when(user = {condition(TEN > 5)}: parallel num_threads(6)) \
    when(user = {condition(yes)}: parallel num_threads(4))
  COUNT;
  CHECK(threads == 6);
#pragma omp metadirective when(device = {kind(gpu)}, implementation = {extension(match_none)}: parallel num_threads(2))
  COUNT;
  CHECK(threads == 2);
  return failures;
}

static int calls_so_far(int in_parallel) {
  int result;
#pragma omp metadirective when(user = {condition(in_parallel)}: parallel num_threads(1))
  {
    static struct { int calls; } counter;
    result = ++counter.calls;
  }
  return result;
}

static int in_target(void) { return 1; }
static int in_parallel(void) { return 2; }
static int in_both(void) { return 3; }
#pragma omp declare variant(in_target) match(construct = {target})
#pragma omp declare variant(in_parallel) match(construct = {parallel})
#pragma omp declare variant(in_both) match(construct = {target, parallel})
static int place(void) { return 0; }

static int places(void) {
  int inside;
#pragma omp parallel num_threads(1)
  inside = place();
  return 10 * place() + inside;
}

int main(void) {
  int failures = by_constructs() + by_score(1, 0), on_device;
  calls_so_far(0), calls_so_far(1);
  CHECK(calls_so_far(0) == 3);
#pragma omp target map(from: on_device)
  on_device = places();
  CHECK(places() == 2 && on_device == 13);
  return failures;
}
