int last_odd(int n) {
  int x = 0;
#pragma omp parallel for firstprivate(x) lastprivate(conditional: x) // error: also firstprivate
  for (int i = 0; i < n; i++)
    if (i % 2) x += i;
  return x;
}
