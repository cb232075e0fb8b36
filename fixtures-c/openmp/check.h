// CHECK counts a failure and names it. EVERYWHERE runs a function on the host and then in a target region.
#include <omp.h>
#include <stdio.h>

#define CHECK(condition) \
  do { if (!(condition)) printf("line %d: %s\n", __LINE__, #condition), failures++; } while (0)

#define EVERYWHERE(function) \
  do { \
    failures += function(); \
    _Pragma("omp target map(tofrom: failures)") \
    failures += function() + omp_is_initial_device(); \
  } while (0)
