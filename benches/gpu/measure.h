// What kernels.c and twins.c share, so that they measure the same thing.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { RUNS = 30 };

// The arrays hold the square of this, which is the program's one argument.
static int side_from(int count, char **words) { return count > 1 ? atoi(words[1]) : 8192; }

static float *floats(int n, float value) {
  float *all = malloc(n * sizeof *all);
  for (int i = 0; i < n; i++) all[i] = value;
  return all;
}

static double *doubles(int n, double value) {
  double *all = malloc(n * sizeof *all);
  for (int i = 0; i < n; i++) all[i] = value;
  return all;
}

static double seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec + 1e-9 * now.tv_nsec;
}

// Prints the best rate in GB/s. The launch, and the wait for its result, are part of the time.
#define MEASURE(name, bytes, launch)                 \
  do {                                               \
    double best = 1e9;                               \
    for (int run = 0; run < RUNS; run++) {           \
      double start = seconds();                      \
      launch;                                        \
      double taken = seconds() - start;              \
      if (taken < best) best = taken;                \
    }                                                \
    printf("%s %.1f\n", name, (bytes) / best / 1e9); \
  } while (0)

static int check(int is_right) {
  if (!is_right) fputs("the results are wrong\n", stderr);
  return !is_right;
}
