// A static local is the region's own only if it is declared inside, even where a macro puts both on one spot.
#include "check.h"

#define INSIDE _Pragma("omp target map(from: inside)") { static int count; inside = ++count; }
#define OUTSIDE { static int count = 5; _Pragma("omp target map(from: outside)") outside = ++count; }

int main(void) {
  int failures = 0, inside, outside;
  for (int round = 0; round < 3; round++) {
    INSIDE
    OUTSIDE
  }
  CHECK(inside == 3 && outside == 6);
  return failures;
}
