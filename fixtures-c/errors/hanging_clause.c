// Clang's parser would never return from this clause.
void f(void) {
#pragma omp parallel safesync // error: the 'safesync' clause is not supported
  ;
}
