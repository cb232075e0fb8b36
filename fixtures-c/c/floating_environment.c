#include "check.h"
#include <errno.h>
#include <fenv.h>
#include <math.h>

static void rounds(void) {
#pragma STDC FENV_ACCESS ON
  fesetround(FE_UPWARD);
  double up = 1.0 / 3.0;
  fesetround(FE_DOWNWARD);
  double down = 1.0 / 3.0;
  fesetround(FE_TONEAREST);
  CHECK(up > down);
}

int main(void) {
  rounds();
  errno = 0;
  CHECK(isnan(sqrt(UNKNOWN(-1.0))) && errno == EDOM);
}
