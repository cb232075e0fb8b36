// Clang's parser would never return from these words, which are clauses of other directives or parts of names.
void f(int x) {
#pragma omp parallel link(x) // error: clause
  x++;
#pragma omp parallel exit // error: clause
  x++;
#pragma omp target when(x) // error: clause
  x++;
#pragma omp assume safesync // error: clause
  x++;
#pragma omp critical indirect // error: clause
  x++;
}
