// The kernels of kernels.c, by hand. Clang compiles this with no CUDA toolkit.
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
#include <__clang_cuda_builtin_vars.h>

extern "C" __global__ void saxpy(int n, float a, const float *x, float *y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = a * x[i] + y[i];
}

// For blocks of 256 threads.
extern "C" __global__ void dot(int n, const double *x, const double *y, double *result) {
  __shared__ double sums[256];
  double sum = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x) sum += x[i] * y[i];
  sums[threadIdx.x] = sum;
  for (unsigned half = 128; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) sums[threadIdx.x] += sums[threadIdx.x + half];
  }
  if (threadIdx.x == 0) __nvvm_atom_add_gen_d(result, sums[0]);
}

extern "C" __global__ void stencil(int n, const double *in, double *out) {
  int i = blockIdx.y + 1, j = blockIdx.x * blockDim.x + threadIdx.x + 1;
  if (j < n - 1)
    out[i * n + j] = 0.25 * (in[(i - 1) * n + j] + in[(i + 1) * n + j] + in[i * n + j - 1] + in[i * n + j + 1]);
}

extern "C" __global__ void nested(int m, const float *d, float *a) {
  float s = 2 * d[blockIdx.x];
  for (int j = threadIdx.x; j < m; j += blockDim.x) a[blockIdx.x * m + j] *= s;
}
