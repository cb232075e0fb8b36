// Clang would warn, and drop the clauses after it.
void f(int n) {
#pragma omp parallel privat(n) num_threads(2) // error: 'privat' is not an OpenMP clause
  ;
}
