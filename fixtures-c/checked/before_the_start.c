// A stencil reads a halo that its section leaves out.
// devices: vgpu
// levels: -O2
// flags: -w
int main(void) {
  double in[50] = {0}, out[50];
  int first = 1, length = 48;
#pragma omp target teams distribute parallel for map(to: in[first:length + 1]) map(from: out)
  for (int i = first; i < first + length; i++)
    out[i] = in[i - 1] + in[i + 1]; // fails: read of 'in[i - 1]' is outside the mapped section
  return 0;
}
