// Recursion goes deeper than a thread's stack.
// devices: vgpu
// levels: -O2
// flags: -w
static int depth(int n) {
  volatile int frame[64] = {n};
  return n ? depth(n - 1) + frame[0] : 0;
}

int main(void) {
  int result, n = 100000;
#pragma omp target map(from: result)
  result = depth(n);
  return 0;
}
// fails: overflows a thread's stack
