// flags: -fopenmp-version=60
int sum(void) {
  int own = 0;
#pragma omp for reduction(+: own) // error: a reduction of a private variable
  for (int i = 0; i < 10; i++) own += i;
  return own;
}
