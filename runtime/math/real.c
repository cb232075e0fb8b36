// C99's real functions: libclc's, and those that it lacks or gets wrong.
#include "libc.h"

#define QUOTE(text) #text
#define TEXT(macro) QUOTE(macro)
#define EXPANDED_LIBC(name) LIBC(name)
#define EXPORT(name) EXPANDED_LIBC(NAME(name))

#define Real float
#define NAME(name) name##f
#define CODE "f"
#include "real.h"

#define Real double
#define NAME(name) name
#define CODE "d"
#include "real.h"

#define NAME(name) name
double provided_lgamma_r(double, int *) PROVIDER(lgamma_r, 8, "dPi");

double LIBC(lgamma)(double x) {
  int sign;
  return provided_lgamma_r(x, &sign);
}

// libclc's is exp(lgamma(x)), which loses three digits. That is accurate between 1 and 2, so step there.
double LIBC(tgamma)(double x) {
  if (x == 0) return 1 / x;
  if (x != x || (x < 0 && x == LIBC(floor)(x))) return __builtin_nan("");
  if (x > 172) return __builtin_inf();
  if (x < -190) return LIBC(fmod)(LIBC(floor)(x), 2) ? -0.0 : 0.0;
  // The scale keeps the product finite where its reciprocal is tiny.
  double scale = x < -100 ? 0x1p-200 : 1, above = scale, below = scale;
  while (x >= 2) above *= --x;
  while (x < 1) below *= x++;
  return LIBC(exp)(LIBC(lgamma)(x)) * above / below;
}

float LIBC(lgammaf)(float x) { return LIBC(lgamma)(x); }
float LIBC(tgammaf)(float x) { return LIBC(tgamma)(x); }
