struct Pair { int first, second; } *find(void);

void use(int x) {
#pragma omp target map(x)
  x++;
#pragma omp target map(find()->first) // error: expected addressable lvalue
  x++;
}
