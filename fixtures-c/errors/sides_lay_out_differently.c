// devices: amdgcn
struct padded {
#ifdef __AMDGCN__
  int extra;
#endif
  int value;
};
int main(void) {
  struct padded p = {0};
#pragma omp target // error: the layout or mapping of 'p'
  p.value = 1;
}
