// libomptarget says nothing when it finds no GPU, and the program silently runs on one host core.
#include <dlfcn.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "interface.h"
#include "program.h"

static bool can_load(const char *library) {
  void *handle = dlopen(library, RTLD_LAZY);
  if (handle) dlclose(handle);
  return handle;
}

static void explain(const char *arch, int length) {
  bool is_amd = strncmp(arch, "gfx", 3) == 0;
  const char *driver = is_amd ? "libhsa-runtime64.so" : "libcuda.so";
  const char *versioned = is_amd ? "libhsa-runtime64.so.1" : "libcuda.so.1";
  fprintf(stderr, "ompcc: note: %.*s: ", length, arch);
  if (can_load(driver))
    fprintf(stderr, "%s offers no GPU of this architecture; build with --offload-arch=native\n", driver);
  else if (can_load(versioned))
    fprintf(stderr, "the driver library %s was not found; make it a link to %s\n", driver, versioned);
  else
    fprintf(stderr, "the driver library %s was not found\n", driver);
}

void __ompcc_note_fallback(int64_t device) {
  static bool is_decided;
  if (!has_gpu_image()) return;
  if (__atomic_exchange_n(&is_decided, true, __ATOMIC_RELAXED)) return;
  // With a device to use, the program itself chose the host.
  if (getenv("OMP_TARGET_OFFLOAD") || omp_get_num_devices() > 0) return;
  flockfile(stderr);
  fputs(
      "ompcc: warning: this program was built for a GPU, but its target regions are running on the host"
      " (setting OMP_TARGET_OFFLOAD silences this)\n",
      stderr);
  for (const char *colon = strchr(__ompcc_devices, ':'); colon; colon = strchr(colon + 1, ':'))
    explain(colon + 1, strcspn(colon + 1, ","));
  funlockfile(stderr);
}
