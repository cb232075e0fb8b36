// snapshot: cir
struct Point { int x, y : 4; };
#pragma omp declare target
double scale = 2;
#pragma omp end declare target

int sum(int n, struct Point points[n], int (*weight)(int)) {
  int total = 0, copy[n];
  for (int i = 0; i < n; i++) {
    switch (points[i].y) {
    case 0 ... 3: continue;
    default: copy[i] = -(points->x + 1) * 2;
    }
    total += weight ? weight(copy[i]) : (int)scale;
  }
#pragma omp parallel reduction(+: total) if(n > 1)
  total += n;
  return total;
}
