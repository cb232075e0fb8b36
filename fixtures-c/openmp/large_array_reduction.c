// A private copy that is too large for a GPU thread's stack stays on the heap.
static long counts[200000];

int main(void) {
#pragma omp target teams distribute parallel for reduction(+: counts) num_teams(2) thread_limit(1)
  for (int i = 0; i < 300; i++) counts[i * 600] += i;
  return counts[299 * 600] != 299;
}
