// Results that never reach the host.
// levels: -O0
int implicit(void) {
  int answer = 0;
#pragma omp target
  answer = 42; // warning: 'answer', which is implicitly firstprivate [-Womp-lost-write]
  return answer;
}

double only_to(const double *x, int n) {
  double sum = 0;
#pragma omp target map(to: sum, x[:n])
  for (int i = 0; i < n; i++) sum = sum + x[i]; // warning: 'sum', which is only mapped 'to'
  return sum / n;
}

long reduction_on_a_separate_directive(int n) {
  long total = 0;
#pragma omp target
#pragma omp teams distribute parallel for reduction(+: total)
  for (int i = 0; i < n; i++) total += i; // warning: 'total'
  return total != 4950;
}

int largest(const int *x, int n) {
  int best = 0;
#pragma omp target map(to: x[:n])
  for (int i = 0; i < n; i++)
    if (x[i] > best) best = x[i]; // warning: 'best'
  return best;
}

int atomic_count(int n) {
  int count = 0;
#pragma omp target parallel for
  for (int i = 0; i < n; i++) {
#pragma omp atomic
    count++; // warning: 'count'
  }
  return count;
}
