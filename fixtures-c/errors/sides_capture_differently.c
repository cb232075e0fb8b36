// devices: amdgcn
int main(void) {
  int a = 0, b = 0;
#pragma omp target map(a) // error: this target region uses 'b' on only one of
  {
#ifdef __AMDGCN__
    a = b;
#endif
  }
  return a + b;
}
