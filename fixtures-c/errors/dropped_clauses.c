// flags: -w
#pragma GCC diagnostic ignored "-Wextra-tokens"

int variant(void);

#pragma omp declare variant(variant) match(device = {kind(host)}, other = {fast}) // error: not a valid context set
int unknown_set(void);

#pragma omp declare variant(variant) match(device = {kind(host), vendor(amd)}) // error: not valid for the context set
int misplaced_selector(void);

#pragma omp declare variant(variant) match(implementation = {extension(other)}) // error: 'other' is not supported
int unknown_extension(void);

#pragma omp requires unified_address
#pragma omp declare variant(variant) match(implementation = {unified_address}) // error: selecting on the requirement
int requirement(void);

int clear(int x, int later) {
#pragma omp target nowait(later) map(x) // error: extra tokens
  x = 0;
  return x;
}
