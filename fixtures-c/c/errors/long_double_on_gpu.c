// devices: vgpu amdgcn
int main(void) {
  long double values[2] = {1, 2};
#pragma omp target map(values)
  values[0] += values[1]; // error: 'long double' and '__float128' are not supported on a GPU
}
