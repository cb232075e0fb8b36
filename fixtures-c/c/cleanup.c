#include "check.h"
#include <string.h>

static char trace[32];
static void note(char *letter) { strncat(trace, letter, 1); *letter = '?'; }
#define NOTED(name) __attribute__((cleanup(note))) char name = #name[0]
static int traced(const char *expected) { int same = strcmp(trace, expected) == 0; *trace = 0; return same; }

struct Large { char letter; long padding[5]; };

static char early(int way) {
  NOTED(a);
  for (NOTED(b);;) {
    NOTED(c);
    if (way == 0) return c;
    if (way == 1) break;
    if (way == 2) goto out;
    if (way--) continue;
  }
  { NOTED(d); }
out:
  return a;
}

static struct Large large(void) { NOTED(e); return (struct Large){e}; }

int main(void) {
  CHECK(early(0) == 'c' && traced("cba"));
  CHECK(early(1) == 'a' && traced("cbda"));
  CHECK(early(2) == 'a' && traced("cba"));
  CHECK(early(3) == 'a' && traced("ccba"));
  CHECK(large().letter == 'e' && traced("e"));
  CHECK(({ NOTED(f); f; }) == 'f' && traced("f"));
  int turns = 0;
  {
  again:;
    NOTED(g);
    if (turns++ < 2) goto again;
  }
  CHECK(traced("ggg"));
}
