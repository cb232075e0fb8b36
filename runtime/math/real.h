// C99's real functions in one precision. real.c includes this twice, having defined:
//   Real     the type
//   NAME(f)  f with the precision's suffix
//   CODE     the type's letter in a mangled name

// A function that libclc has, which it names as OpenCL does. vgpu uses the host's libm instead.
#ifdef __x86_64__
#define PROVIDER(name, length, parameters) __asm__(TEXT(NAME(name)))
#else
#define PROVIDER(name, length, parameters) __asm__("_Z" #length #name parameters)
#endif

#define PROVIDED_1(name, length)                                                        \
  __attribute__((const)) Real NAME(provided_##name)(Real) PROVIDER(name, length, CODE); \
  Real EXPORT(name)(Real x) { return NAME(provided_##name)(x); }
#define PROVIDED_2(name, length)                                                                   \
  __attribute__((const)) Real NAME(provided_##name)(Real, Real) PROVIDER(name, length, CODE CODE); \
  Real EXPORT(name)(Real x, Real y) { return NAME(provided_##name)(x, y); }

// clang-format off
PROVIDED_1(acos, 4) PROVIDED_1(asin, 4) PROVIDED_1(atan, 4) PROVIDED_2(atan2, 5)
PROVIDED_1(cos, 3) PROVIDED_1(sin, 3) PROVIDED_1(tan, 3)
PROVIDED_1(acosh, 5) PROVIDED_1(asinh, 5) PROVIDED_1(atanh, 5)
PROVIDED_1(cosh, 4) PROVIDED_1(sinh, 4) PROVIDED_1(tanh, 4)
PROVIDED_1(exp, 3) PROVIDED_1(exp2, 4) PROVIDED_1(exp10, 5) PROVIDED_1(expm1, 5)
PROVIDED_1(log, 3) PROVIDED_1(log2, 4) PROVIDED_1(log10, 5) PROVIDED_1(log1p, 5) PROVIDED_1(logb, 4)
PROVIDED_1(cbrt, 4) PROVIDED_2(hypot, 5) PROVIDED_1(erf, 3) PROVIDED_1(erfc, 4)
PROVIDED_2(fmod, 4) PROVIDED_2(remainder, 9) PROVIDED_2(nextafter, 9)
// clang-format on

__attribute__((const)) Real NAME(provided_pow)(Real, Real) PROVIDER(pow, 3, CODE CODE);
__attribute__((const)) Real NAME(provided_ldexp)(Real, int) PROVIDER(ldexp, 5, CODE "i");
Real NAME(provided_frexp)(Real, int *) PROVIDER(frexp, 5, CODE "Pi");
Real NAME(provided_remquo)(Real, Real, int *) PROVIDER(remquo, 6, CODE CODE "Pi");

__attribute__((always_inline)) Real EXPORT(pow)(Real x, Real y) {
  if (__builtin_constant_p(y) && (y == 1 || y == 2 || y == -1)) return y == 1 ? x : y == 2 ? x * x : 1 / x;
  return NAME(provided_pow)(x, y);
}

// What llvm.powi becomes.
Real EXPORT(__powi)(Real x, int exponent) {
  Real result = 1;
  for (unsigned bits = exponent < 0 ? -(unsigned)exponent : exponent; bits; bits /= 2, x *= x)
    if (bits & 1) result *= x;
  return exponent < 0 ? 1 / result : result;
}

Real EXPORT(ldexp)(Real x, int exponent) { return NAME(provided_ldexp)(x, exponent); }
Real EXPORT(scalbn)(Real x, int exponent) { return EXPORT(ldexp)(x, exponent); }
Real EXPORT(scalbln)(Real x, long exponent) {
  return EXPORT(ldexp)(x, exponent > 9999 ? 9999 : exponent < -9999 ? -9999 : exponent);
}
Real EXPORT(frexp)(Real x, int *exponent) { return NAME(provided_frexp)(x, exponent); }
Real EXPORT(remquo)(Real x, Real y, int *quotient) { return NAME(provided_remquo)(x, y, quotient); }

// With glibc's values for 0 and NaN, since programs are compiled against its header.
int EXPORT(ilogb)(Real x) {
  return x == 0 || x != x ? -__INT_MAX__ - 1 : __builtin_isinf(x) ? __INT_MAX__ : (int)EXPORT(logb)(x);
}

void EXPORT(sincos)(Real x, Real *sine, Real *cosine) {
  *sine = EXPORT(sin)(x);
  *cosine = EXPORT(cos)(x);
}

// These are instructions.
Real EXPORT(fabs)(Real x) { return __builtin_elementwise_abs(x); }
Real EXPORT(sqrt)(Real x) { return __builtin_elementwise_sqrt(x); }
Real EXPORT(floor)(Real x) { return __builtin_elementwise_floor(x); }
Real EXPORT(ceil)(Real x) { return __builtin_elementwise_ceil(x); }
Real EXPORT(trunc)(Real x) { return __builtin_elementwise_trunc(x); }
Real EXPORT(round)(Real x) { return __builtin_elementwise_round(x); }
Real EXPORT(rint)(Real x) { return __builtin_elementwise_rint(x); }
Real EXPORT(nearbyint)(Real x) { return __builtin_elementwise_rint(x); }
Real EXPORT(copysign)(Real x, Real y) { return __builtin_elementwise_copysign(x, y); }
Real EXPORT(fmin)(Real x, Real y) { return __builtin_elementwise_minnum(x, y); }
Real EXPORT(fmax)(Real x, Real y) { return __builtin_elementwise_maxnum(x, y); }
Real EXPORT(fma)(Real x, Real y, Real z) { return __builtin_elementwise_fma(x, y, z); }

long EXPORT(lrint)(Real x) { return EXPORT(rint)(x); }
long long EXPORT(llrint)(Real x) { return EXPORT(rint)(x); }
long EXPORT(lround)(Real x) { return EXPORT(round)(x); }
long long EXPORT(llround)(Real x) { return EXPORT(round)(x); }
Real EXPORT(fdim)(Real x, Real y) { return x <= y ? 0 : x - y; }
Real EXPORT(nan)(const char *) { return __builtin_nan(""); }

Real EXPORT(modf)(Real x, Real *whole) {
  *whole = EXPORT(trunc)(x);
  return EXPORT(copysign)(__builtin_isinf(x) ? 0 : x - *whole, x);
}

#undef Real
#undef NAME
#undef CODE
