// Host memory is fair game for a program that requires it.
// devices: vgpu
#pragma omp requires unified_shared_memory

struct holder { int *data; };

int main(void) {
  int data[8] = {0};
  struct holder h = {data};
#pragma omp target
  h.data[3] = 1;
  return data[3] != 1;
}
