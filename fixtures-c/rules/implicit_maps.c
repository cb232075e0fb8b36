// snapshot: cir
void run(int n, double *p) {
  int array[4], sum = 0;
#pragma omp target teams distribute parallel for reduction(+: sum)
  for (int i = 0; i < n; i++) sum += array[i] + p[i];
}
