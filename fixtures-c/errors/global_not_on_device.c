int total;
static void add(void) { total++; } // error: device code uses the global variable 'total'
int main(void) {
#pragma omp target
  add();
}
