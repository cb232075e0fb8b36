// A table of strings is mapped, but its strings are the host's.
// devices: vgpu
// levels: -O2
// flags: -w
int main(void) {
  const char *names[] = {"first", "second"};
  char initial;
#pragma omp target map(to: names) map(from: initial)
  initial = names[1][0]; // fails: read of 'names[1][0]' is not in any mapped data
  return 0;
}
