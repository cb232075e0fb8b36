// devices: vgpu
int main(void) {
#pragma omp target
  { __asm__ volatile("s_nop 0"); } // error: inline assembly on the virtual GPU is not supported
}
