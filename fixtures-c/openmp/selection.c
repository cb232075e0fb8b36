// Variants, dispatch, and metadirectives that are settled at compile time or at run time.
#include "check.h"

int in_target(void) { return 1; }
int dispatched(int *pointer) { return pointer ? 2 : 3; }
#pragma omp declare variant(in_target) match(construct = {target})
int place(void) { return 0; }
#pragma omp declare variant(dispatched) match(construct = {dispatch}) adjust_args(need_device_ptr: pointer)
int base(int *pointer) { return pointer ? 4 : 5; }
static int called(void) { return place(); }

static int threads_if(int wanted, int many) {
  int threads = 0;
#pragma omp metadirective when(user = {condition(wanted && many)}: parallel num_threads(5)) \
    when(user = {condition(wanted)}: parallel num_threads(3)) otherwise(nothing)
  if (omp_get_thread_num() == 0) threads = omp_get_num_threads();
  else (void)0;
  return threads;
}

int main(void) {
  int failures = 0, result = 0, data = 0, skip = 1;
  omp_interop_t object;
#pragma omp target map(result)
  result = 10 * called() + threads_if(1, 0);
  CHECK(result == 13 && called() == 0);
  CHECK(threads_if(0, 1) == 1 && threads_if(1, 0) == 3 && threads_if(1, 1) == 5);
#pragma omp dispatch
  result = base(&data);
  CHECK(result == 3);
#pragma omp target data map(data)
#pragma omp dispatch
  result = base(&data);
  CHECK(result == 2);
#pragma omp dispatch novariants(skip)
  result = base(&data);
  CHECK(result == 4);
#pragma omp metadirective when(device = {kind(nohost)}: nothing) otherwise(target map(result))
  result = omp_is_initial_device();
#pragma omp metadirective when(target_device = {device_num(omp_get_initial_device()), kind(host)}: target map(data))
  data = 8 + omp_is_initial_device();
  CHECK(result == 0 && data == 8);
#pragma omp interop init(targetsync: object)
#pragma omp interop destroy(object)
  CHECK(object == omp_interop_none);
#pragma omp assume holds(skip == 1)
  {
#pragma omp nothing
  }
  return failures;
}
