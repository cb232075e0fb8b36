// A whole struct is copied from past the section.
// devices: vgpu
// levels: -O2
// flags: -w
struct particle { double position[3], velocity[3]; };

int main(void) {
  struct particle all[4] = {0}, chosen;
  int count = 3;
#pragma omp target map(to: all[0:count]) map(from: chosen)
  chosen = all[count]; // fails: is outside the mapped section
  return 0;
}
