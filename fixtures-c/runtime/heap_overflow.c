// A local that does not fit in the heap stops the program.
// flags: --offload-heap-size=64K
// devices: vgpu
// fails: link with a larger --offload-heap-size=
int main(void) {
  int length = 100000, last;
#pragma omp target map(from: last)
  {
    int values[length];
#pragma omp parallel for
    for (int i = 0; i < length; i++) values[i] = i;
    last = values[length - 1];
  }
  return 0;
}
