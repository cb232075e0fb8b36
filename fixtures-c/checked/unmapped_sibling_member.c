// One member is mapped, and a callee uses another.
// devices: vgpu
// levels: -O2
// flags: -w
struct state { int steps; double field[100]; };

static void advance(struct state *s) {
  s->field[50] += s->steps; // fails: 's->field[50]'
}

int main(void) {
  struct state s = {1}, *p = &s;
#pragma omp target map(p->steps)
  advance(p);
  return 0;
}
