// snapshot: cpu
static int table[2];
int *entry = table;
#pragma omp declare target(entry)
static int counter(void) {
  static int calls;
  return ++calls;
}
int unused(void) { return 0; }
void run(void) {
#pragma omp target
  *entry = counter();
}
