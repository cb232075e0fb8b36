// flags: -fopenmp-version=60
void spawn(void) {
#pragma omp parallel num_threads(strict: 4) // error: a 'strict' number of threads
  ;
}
