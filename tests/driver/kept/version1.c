// The source of the objects beside it, which ompcc 0.1.0 made and which are never rebuilt:
//   ompcc -O2 -c --offload-device=amdgcn,nvptx,cpu version1.c -o version1.o
//   ompcc -O2 -c --offload-device=vgpu version1.c -o version1-vgpu.o
int printf(const char *, ...);

int base = 100;
#pragma omp declare target(base)

static void add_up(int *total) {
  int sum = 0;
#pragma omp parallel for reduction(+: sum) schedule(dynamic)
  for (int i = 1; i <= 10; i++) sum += i;
  *total += sum;
}

int main(void) {
  int total = 0;
#pragma omp target teams distribute parallel for reduction(+: total)
  for (int i = 0; i < 10; i++) total += base;
#pragma omp target map(total)
  add_up(&total);
  printf("%d\n", total);
}
