// A `link` variable is used by a callee, and the region does not map it.
// devices: vgpu
// levels: -O2
// flags: -w
int weights[8];
#pragma omp declare target link(weights)

static int weight(int i) {
  return weights[i]; // fails: read of 'weights[i]'
}

int main(void) {
  int result;
#pragma omp target map(from: result)
  result = weight(1);
  return 0;
}
