// An SPMD kernel, and a generic one with the statement that makes it so and a local that threads share.
// snapshot: amdgcn-explain
extern signed char __kmpc_is_spmd_exec_mode(void);

static void fill(int *out) {
  int value = __kmpc_is_spmd_exec_mode();
#pragma omp parallel for
  for (int i = 0; i < 64; i++) out[i] = value++;
}

void launch(int *out) {
#pragma omp target teams distribute parallel for map(from: out[:64])
  for (int i = 0; i < 64; i++) out[i] = i;
#pragma omp target map(from: out[:64])
  fill(out);
}
