// The data is mapped through another pointer, so the member still holds the host's address.
// devices: vgpu
// levels: -O2
// flags: -w
struct holder { int *data; };

int main(void) {
  int data[8] = {0};
  struct holder h = {data};
#pragma omp target data map(data)
#pragma omp target map(to: h)
  h.data[3] = 1; // fails: uses the host's address of mapped data
  return 0;
}
