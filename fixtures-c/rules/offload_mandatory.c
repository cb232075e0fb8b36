// flags: -fopenmp-offload-mandatory
// snapshot: host
void run(void) {
#pragma omp target
  ;
}
