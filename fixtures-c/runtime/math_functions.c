// The device's complex functions, and the real ones that libclc lacks, against the host's.
// levels: -O2
#include <complex.h>
#include <math.h>
#include <stdio.h>

#define FUNCTIONS(F)                                                                                     \
  F(cexp(z)) F(clog(z)) F(csqrt(z)) F(cpow(z, w)) F(csin(z)) F(ccos(z)) F(ctan(z)) F(csinh(z))           \
  F(ccosh(z)) F(ctanh(z)) F(casin(z)) F(cacos(z)) F(catan(z)) F(casinh(z)) F(cacosh(z)) F(catanh(z))     \
  F(cabs(z)) F(carg(z)) F(cproj(z)) F(z * w) F(w / z) F(tgamma(x)) F(tgamma(40 * x)) F(lgamma(x))        \
  F(lround(x)) F(llrint(x)) F(nearbyint(x)) F(scalbn(x, 5)) F(ilogb(x)) F(fdim(x, 1)) F(fmod(x, 0.7))    \
  F(modf(x, &whole)) F(frexp(x, &exponent)) F(remquo(x, 0.4, &exponent)) F(pow(x, 2))                \
  F(csqrtf(z)) F(cexpf(z)) F(tgammaf(x)) F(lroundf(x))
#define NAME(call) #call,
static const char *const names[] = {FUNCTIONS(NAME)};
enum { COUNT = sizeof names / sizeof *names, FLOAT_COUNT = 4, SIDE = 8 };

static void evaluate(double complex z, double complex *results) {
  double complex w = __builtin_complex(1.5, -0.25);
  double x = creal(z) + cimag(z) / 8, whole;
  int exponent;
#define STORE(call) *results++ = call;
  FUNCTIONS(STORE)
}

static int is_close(double got, double want, double scale, double tolerance) {
  return isfinite(scale) ? fabs(got - want) <= tolerance * scale : got == want || (isnan(got) && isnan(want)) || isinf(scale);
}

int main(void) {
  // Signed zeros put points on both sides of each branch cut.
  double parts[SIDE] = {-3.3, -0.6, -0.0, 0.0, 1e-9, 0.8, 1.01, 2.5};
  static double complex got[SIDE * SIDE][COUNT];
#pragma omp target teams distribute parallel for map(from: got)
  for (int i = 0; i < SIDE * SIDE; i++) evaluate(__builtin_complex(parts[i / SIDE], parts[i % SIDE]), got[i]);

  int failures = 0;
  for (int i = 0; i < SIDE * SIDE; i++) {
    double complex want[COUNT];
    evaluate(__builtin_complex(parts[i / SIDE], parts[i % SIDE]), want);
    for (int f = 0; f < COUNT; f++) {
      double tolerance = f < COUNT - FLOAT_COUNT ? 1e-12 : 1e-5, scale = cabs(want[f]);
      if (is_close(creal(got[i][f]), creal(want[f]), scale, tolerance) && is_close(cimag(got[i][f]), cimag(want[f]), scale, tolerance))
        continue;
      printf("%s at %g%+gi: got %g%+gi, want %g%+gi\n", names[f], parts[i / SIDE], parts[i % SIDE], creal(got[i][f]),
             cimag(got[i][f]), creal(want[f]), cimag(want[f]));
      failures++;
    }
  }
  return failures != 0;
}
