// devices: vgpu
int main(void) {
#pragma omp target
  { __asm__ volatile("nop"); } // error: inline assembly on the virtual GPU is not supported
}
