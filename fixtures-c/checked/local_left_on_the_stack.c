// With the allocator of shared locals replaced by one that uses the stack, sharing one must be caught.
// devices: vgpu
// levels: -O0 -O2
// flags: -w
#pragma omp begin declare target
__attribute__((noinline)) static char *stack_address(void) { return __builtin_alloca(1); }

void *__kmpc_alloc_shared(unsigned long size) {
  static unsigned long used;
  return stack_address() - 8192 + (used += 256);
}
void __kmpc_free_shared(void *storage, unsigned long size) {}
#pragma omp end declare target

static int count_threads(void) {
  int count = 0;
#pragma omp parallel
#pragma omp atomic
  count++;
  return count;
}

int main(void) {
#pragma omp target
  count_threads();
  return 0;
}
// fails: touches another thread's stack
