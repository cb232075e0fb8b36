typedef float Floats __attribute__((vector_size(16)));

Floats estimate(Floats values) {
  return __builtin_ia32_rsqrtps(values); // error: the builtin '__builtin_ia32_rsqrtps' is not supported
}
