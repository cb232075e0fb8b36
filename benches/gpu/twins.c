// Runs twins.cu through NVIDIA's driver: `twins SIDE CUBIN...`, with the first cubin that fits the GPU.
#include <dlfcn.h>

#include "measure.h"

enum { THREADS = 256, DOT_BLOCKS = 2048 };

static void *driver, *module;

// Every parameter of these functions is passed as a word.
typedef unsigned long Word;
static int call(const char *name, const Word w[11]) {
  int (*function)(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word) = dlsym(driver, name);
  return function(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10]);
}

static void must_succeed(const char *name, int status) {
  if (status) fprintf(stderr, "%s failed with status %d\n", name, status), exit(1);
}

#define CUDA(name, ...) must_succeed(#name, call(#name, (Word[11]){__VA_ARGS__}))

static Word copy_in(const void *host, size_t size) {
  Word device;
  CUDA(cuMemAlloc_v2, (Word)&device, size);
  CUDA(cuMemcpyHtoD_v2, device, (Word)host, size);
  return device;
}

static void launch(const char *name, int columns, int rows, void **arguments) {
  Word kernel;
  CUDA(cuModuleGetFunction, (Word)&kernel, (Word)module, (Word)name);
  CUDA(cuLaunchKernel, kernel, columns, rows, 1, THREADS, 1, 1, 0, 0, (Word)arguments);
  CUDA(cuCtxSynchronize, 0);
}

static double dot(int n, Word x, Word y, Word result) {
  double sum = 0;
  CUDA(cuMemcpyHtoD_v2, result, (Word)&sum, sizeof sum);
  launch("dot", DOT_BLOCKS, 1, (void *[]){&n, &x, &y, &result});
  CUDA(cuMemcpyDtoH_v2, (Word)&sum, result, sizeof sum);
  return sum;
}

static int blocks_for(int count) { return (count + THREADS - 1) / THREADS; }

int main(int count, char **words) {
  must_succeed("loading libcuda.so.1", !(driver = dlopen("libcuda.so.1", RTLD_NOW)));
  Word context;
  CUDA(cuInit, 0);
  CUDA(cuDevicePrimaryCtxRetain, (Word)&context, 0);
  CUDA(cuCtxSetCurrent, context);
  int status = 1;
  for (int i = 2; i < count && status; i++)
    status = call("cuModuleLoad", (Word[11]){(Word)&module, (Word)words[i]});
  must_succeed("cuModuleLoad", status);

  int side = side_from(count, words), n = side * side;
  float a = 2, last;
  double product = 0;
  Word x = copy_in(floats(n, 0.5), 4ul * n), y = copy_in(floats(n, 0), 4ul * n);
  Word u = copy_in(doubles(n, 1), 8ul * n), v = copy_in(doubles(n, 0), 8ul * n),
       result = copy_in(&product, 8);
  MEASURE("stream", 12.0 * n, launch("saxpy", blocks_for(n), 1, (void *[]){&n, &a, &x, &y}));
  MEASURE("nested", 8.0 * n, launch("nested", side, 1, (void *[]){&side, &x, &y}));
  MEASURE("stencil", 16.0 * n, launch("stencil", blocks_for(side - 2), side - 2, (void *[]){&side, &u, &v}));
  MEASURE("dot", 16.0 * n, product = dot(n, u, v, result));
  CUDA(cuMemcpyDtoH_v2, (Word)&last, y + 4ul * (n - 1), sizeof last);
  return check(last == RUNS && product == (side - 2.0) * (side - 2));
}
