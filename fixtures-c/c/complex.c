#include "check.h"
#include <complex.h>
#include <math.h>

static double complex constant = 1.5 - 2.0 * I;
static float complex scale(float complex z, long double complex by) { return z * by; }
static long double complex flip(long double complex z) { return ~z; }

int main(void) {
  double complex z = UNKNOWN(3.0 + 4.0 * I), w = __builtin_complex(UNKNOWN(1.0), -2.0);
  CHECK(z * w == 11 - 2 * I && z / w == -1 + 2 * I && z - w == 2 + 6 * I && -z != z);
  CHECK(2 - z == -1 - 4 * I && z / 2 == 1.5 + 2 * I && 25 / z == conj(z) && cabs(z) == 5 && cimag(constant) == -2);
  CHECK(scale(z, 2 * I) == -8 + 6 * I && flip(z) == 3 - 4 * I);
  __imag__ z = 0;
  __real__ z += 1;
  z++;
  CHECK(z == 5 && (int)z == 5 && !(z - 5) && (_Bool)(z * I));
  double real = 2;
  real *= w;
  w *= 2.0f;
  CHECK(real == 2 && w == 2 - 4 * I);

  double complex infinite = __builtin_complex(UNKNOWN(INFINITY), NAN);
  CHECK(isinf(creal(infinite * w)) && isinf(creal(w / UNKNOWN(0.0 * I))) && w / infinite == 0);
  CHECK(UNKNOWN(1e300 + 1e300 * I) / (1e300 + 1e300 * I) == 1);
  _Complex int whole = UNKNOWN(7) + 1i;
  CHECK(whole * whole == 48 + 14i && whole * whole / whole == whole && __imag__(whole += 2i) == 3);
}
