// Only the first node is mapped.
// devices: vgpu
// levels: -O2
// flags: -w
struct node { struct node *next; int value; };

int main(void) {
  struct node second = {0, 2}, first = {&second, 1};
  int sum = 0;
#pragma omp target map(to: first) map(tofrom: sum)
  for (struct node *each = &first; each; each = each->next)
    sum += each->value; // fails: read of 'each->value'
  return 0;
}
