// A program ends cleanly after `nowait` regions have met barriers of one thread.
// devices: cpu

int main(void) {
  int count = 0;
#pragma omp target nowait map(count)
  count++;
#pragma omp barrier
#pragma omp parallel num_threads(1)
#pragma omp target nowait map(count)
  count++;
  return count != 2;
}
