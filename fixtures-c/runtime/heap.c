// Many threads share a small heap: blocks do not overlap, freed ones are used again, and a full heap says so.
// flags: --offload-heap-size=4M
// devices: vgpu amdgcn nvptx
#include <stdlib.h>

#include "expect.h"

int main(void) {
#pragma omp target
  for (int megabytes = 1; megabytes <= 5; megabytes += 2) {
    void *volatile block = malloc(megabytes << 20);
    EXPECT(block != NULL, megabytes < 4);
    free(block);
  }
#pragma omp target teams distribute parallel for num_teams(4) thread_limit(64)
  for (int i = 0; i < 20000; i++) {
    int length = 1 + i % 100, *block = calloc(length, sizeof *block);
    for (int j = 0; j < length; j++) block[j] += i;
    block = realloc(block, 2 * length * sizeof *block);
    EXPECT(block[0] + block[length - 1], 2 * i);
    free(block);
  }
  return all_failures();
}
