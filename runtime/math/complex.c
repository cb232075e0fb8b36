// C99's complex functions. Arguments come by address and results go through a leading pointer, as
// interface.h says. Those for float work in double. The inverse functions use Kahan's formulas, which keep
// the branch cuts and the signs of zeros.
#include "libc.h"

double LIBC(sin)(double), LIBC(cos)(double), LIBC(tan)(double), LIBC(sinh)(double), LIBC(cosh)(double);
double LIBC(exp)(double), LIBC(log)(double), LIBC(log1p)(double), LIBC(asinh)(double), LIBC(logb)(double);
double LIBC(atan2)(double, double), LIBC(hypot)(double, double), LIBC(ldexp)(double, int);

#define INFINITY __builtin_inf()
#define copysign __builtin_copysign
#define fabs __builtin_fabs
#define fmax __builtin_fmax
#define isfinite __builtin_isfinite
#define isinf __builtin_isinf
#define isnan __builtin_isnan
#define sqrt __builtin_sqrt

typedef struct {
  double re, im;
} Complex;

typedef struct {
  float re, im;
} ComplexFloat;

static Complex widen(const ComplexFloat *z) { return (Complex){z->re, z->im}; }
static ComplexFloat narrow(Complex z) { return (ComplexFloat){z.re, z.im}; }
static Complex times_i(Complex z) { return (Complex){-z.im, z.re}; }
static Complex over_i(Complex z) { return (Complex){z.im, -z.re}; }
static bool is_infinite(Complex z) { return isinf(z.re) || isinf(z.im); }

// An exact zero stays one, whatever it is multiplied by.
static double scale_part(double part, double factor) {
  return part == 0 && !isfinite(factor) ? part : part * factor;
}

// The direction of an infinity, or a finite stand-in for any other value: C11 G.5.1.
static Complex boxed(Complex z) {
  if (is_infinite(z)) return (Complex){copysign(isinf(z.re) != 0, z.re), copysign(isinf(z.im) != 0, z.im)};
  return (Complex){isnan(z.re) ? copysign(0, z.re) : z.re, isnan(z.im) ? copysign(0, z.im) : z.im};
}

static Complex plain_product(Complex a, Complex b) {
  return (Complex){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

static Complex scaled(Complex z, double factor) { return (Complex){z.re * factor, z.im * factor}; }
static Complex z_conj(Complex z) { return (Complex){z.re, -z.im}; }

static Complex multiply(Complex a, Complex b) {
  Complex product = plain_product(a, b);
  if (isnan(product.re) && isnan(product.im) && (is_infinite(a) || is_infinite(b)))
    return scaled(plain_product(boxed(a), boxed(b)), INFINITY);
  return product;
}

static Complex divide(Complex a, Complex b) {
  double magnitude = LIBC(logb)(fmax(fabs(b.re), fabs(b.im)));
  int exponent = isfinite(magnitude) ? -magnitude : 0;
  Complex unit = {LIBC(ldexp)(b.re, exponent), LIBC(ldexp)(b.im, exponent)},
          top = plain_product(a, z_conj(unit));
  double bottom = unit.re * unit.re + unit.im * unit.im;
  Complex quotient = {LIBC(ldexp)(top.re / bottom, exponent), LIBC(ldexp)(top.im / bottom, exponent)};
  if (!isnan(quotient.re) || !isnan(quotient.im)) return quotient;
  if (bottom == 0) return scaled(a, copysign(INFINITY, b.re));
  if (is_infinite(a) && isfinite(b.re) && isfinite(b.im))
    return scaled(plain_product(boxed(a), z_conj(b)), INFINITY);
  if (is_infinite(b) && isfinite(a.re) && isfinite(a.im))
    return scaled(plain_product(a, z_conj(boxed(b))), 0);
  return quotient;
}

static double z_creal(Complex z) { return z.re; }
static double z_cimag(Complex z) { return z.im; }
static double z_cabs(Complex z) { return LIBC(hypot)(z.re, z.im); }
static double z_carg(Complex z) { return LIBC(atan2)(z.im, z.re); }
static Complex z_cproj(Complex z) { return is_infinite(z) ? (Complex){INFINITY, copysign(0, z.im)} : z; }

static Complex z_cexp(Complex z) {
  double length = LIBC(exp)(z.re);
  if (length == 0 && !isfinite(z.im)) return (Complex){0, 0};
  return (Complex){length * LIBC(cos)(z.im), scale_part(LIBC(sin)(z.im), length)};
}

static Complex z_clog(Complex z) {
  double length = z_cabs(z), large = fmax(fabs(z.re), fabs(z.im)),
         small = __builtin_fmin(fabs(z.re), fabs(z.im));
  bool is_near_one = length > 0.71 && length < 1.41;
  return (Complex){
      is_near_one ? LIBC(log1p)((large - 1) * (large + 1) + small * small) / 2 : LIBC(log)(length),
      z_carg(z)};
}

static Complex z_csqrt(Complex z) {
  if (isinf(z.im)) return (Complex){INFINITY, z.im};
  if (z.re == 0 && z.im == 0) return (Complex){0, z.im};
  double largest = fmax(fabs(z.re), fabs(z.im)), scale = largest > 0x1p1000    ? 0.25
                                                         : largest < 0x1p-1000 ? 0x1p100
                                                                               : 1;
  double root = sqrt((fabs(z.re * scale) + z_cabs(scaled(z, scale))) / 2) / sqrt(scale);
  double other = fabs(z.im) / (2 * root);
  return z.re >= 0 ? (Complex){root, copysign(other, z.im)} : (Complex){other, copysign(root, z.im)};
}

static Complex z_cpow(Complex base, Complex power) {
  if (power.re == 0 && power.im == 0) return (Complex){1, 0};
  return z_cexp(multiply(power, z_clog(base)));
}

static Complex z_csinh(Complex z) {
  return (Complex){scale_part(LIBC(sinh)(z.re), LIBC(cos)(z.im)),
                   scale_part(LIBC(sin)(z.im), LIBC(cosh)(z.re))};
}

static Complex z_ccosh(Complex z) {
  return (Complex){LIBC(cosh)(z.re) * LIBC(cos)(z.im), scale_part(LIBC(sin)(z.im), LIBC(sinh)(z.re))};
}

static Complex z_ctanh(Complex z) {
  if (fabs(z.re) > 22)
    return (Complex){copysign(1, z.re), 4 * LIBC(sin)(z.im) * LIBC(cos)(z.im) * LIBC(exp)(-2 * fabs(z.re))};
  double tangent = LIBC(tan)(z.im), secant2 = 1 + tangent * tangent, sine = LIBC(sinh)(z.re);
  double bottom = 1 + secant2 * sine * sine;
  return (Complex){secant2 * sqrt(1 + sine * sine) * sine / bottom, tangent / bottom};
}

static Complex z_csin(Complex z) { return over_i(z_csinh(times_i(z))); }
static Complex z_ccos(Complex z) { return z_ccosh(times_i(z)); }
static Complex z_ctan(Complex z) { return over_i(z_ctanh(times_i(z))); }

static Complex z_casin(Complex z) {
  Complex a = z_csqrt((Complex){1 - z.re, -z.im}), b = z_csqrt((Complex){1 + z.re, z.im});
  return (Complex){LIBC(atan2)(z.re, a.re * b.re - a.im * b.im), LIBC(asinh)(a.re * b.im - a.im * b.re)};
}

static Complex z_cacos(Complex z) {
  Complex a = z_csqrt((Complex){1 - z.re, -z.im}), b = z_csqrt((Complex){1 + z.re, z.im});
  return (Complex){2 * LIBC(atan2)(a.re, b.re), LIBC(asinh)(b.re * a.im - b.im * a.re)};
}

static Complex z_cacosh(Complex z) {
  Complex a = z_csqrt((Complex){z.re - 1, z.im}), b = z_csqrt((Complex){z.re + 1, z.im});
  return (Complex){LIBC(asinh)(a.re * b.re + a.im * b.im), 2 * LIBC(atan2)(a.im, b.re)};
}

static Complex z_catanh(Complex z) {
  double x = fabs(z.re), y = z.im;
  if (x > 0x1p500 || fabs(y) > 0x1p500)
    return (Complex){divide((Complex){1, 0}, z).re, copysign(1.57079632679489661923, y)};
  return (Complex){copysign(LIBC(log1p)(4 * x / ((1 - x) * (1 - x) + y * y)) / 4, z.re),
                   LIBC(atan2)(2 * y, (1 - x) * (1 + x) - y * y) / 2};
}

static Complex z_casinh(Complex z) { return over_i(z_casin(times_i(z))); }
static Complex z_catan(Complex z) { return over_i(z_catanh(times_i(z))); }

#define TO_REAL(name)                                          \
  double LIBC(name)(const Complex *z) { return z_##name(*z); } \
  float LIBC(name##f)(const ComplexFloat *z) { return z_##name(widen(z)); }
#define TO_COMPLEX(name)                                                          \
  void LIBC(name)(Complex * result, const Complex *z) { *result = z_##name(*z); } \
  void LIBC(name##f)(ComplexFloat * result, const ComplexFloat *z) { *result = narrow(z_##name(widen(z))); }

// clang-format off
TO_REAL(creal) TO_REAL(cimag) TO_REAL(cabs) TO_REAL(carg)
TO_COMPLEX(conj) TO_COMPLEX(cproj) TO_COMPLEX(cexp) TO_COMPLEX(clog) TO_COMPLEX(csqrt)
TO_COMPLEX(csin) TO_COMPLEX(ccos) TO_COMPLEX(ctan) TO_COMPLEX(csinh) TO_COMPLEX(ccosh) TO_COMPLEX(ctanh)
TO_COMPLEX(casin) TO_COMPLEX(cacos) TO_COMPLEX(catan) TO_COMPLEX(casinh) TO_COMPLEX(cacosh) TO_COMPLEX(catanh)
// clang-format on

void LIBC(cpow)(Complex *result, const Complex *base, const Complex *power) {
  *result = z_cpow(*base, *power);
}
void LIBC(cpowf)(ComplexFloat *result, const ComplexFloat *base, const ComplexFloat *power) {
  *result = narrow(z_cpow(widen(base), widen(power)));
}

// The operators * and /.
#define OPERATOR(name, operation)                                                       \
  void LIBC(__##name##dc3)(Complex * result, double a, double b, double c, double d) {  \
    *result = operation((Complex){a, b}, (Complex){c, d});                              \
  }                                                                                     \
  void LIBC(__##name##sc3)(ComplexFloat * result, float a, float b, float c, float d) { \
    *result = narrow(operation((Complex){a, b}, (Complex){c, d}));                      \
  }
OPERATOR(mul, multiply)
OPERATOR(div, divide)
