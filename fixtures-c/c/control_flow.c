#include "check.h"
#include <setjmp.h>
#include <string.h>

void never_defined(void);

static int classify(unsigned long long value) {
  switch (value) {
    int hidden;
  case 0 ... 9: hidden = 1; return hidden;
  case 1000 ... 1000000: return 2;
  case -100ull ... -1ull: return 3;
  default: return 0;
  case 10: case 11:;
  }
  return 4;
}

static void copy(char *to, const char *from, int count) {
  int rounds = (count + 3) / 4;
  switch (count % 4) {
  case 0: do { *to++ = *from++;
  case 3: *to++ = *from++;
  case 2: *to++ = *from++;
  case 1: *to++ = *from++; } while (--rounds > 0);
  }
}

static int interpret(const char *code) {
  static void *const operations[] = {&&add, &&twice, &&stop};
  void *start = &&next;
  int value = 0;
  goto *start;
add: value++;
next: goto *operations[*code++ - '0'];
twice: value *= 2; goto *operations[*code++ - '0'];
stop: return value;
}

static int by_offsets(int which) {
  static const int offsets[] = {&&first - &&first, &&second - &&first};
  goto *(&&first + offsets[which]);
first: return 10;
second: return 20;
}

static int into_dead_code(int jump) {
  int steps = 0;
  if (jump) goto inside;
  if (0) {
    int array[4];
    while (steps < 3) {
    inside: array[steps] = steps, steps++;
    }
    return array[2];
  }
  return -1;
}

static int leaves_expression(int n) {
  int sum = 0;
  for (int i = 0;; i++) sum += ({ if (i == 2) continue; if (i == 5) break; if (n) return -1; i; });
  return sum + ({ __label__ out; int t = 1; goto out; t = 2; out: t; });
}

static int into_loop(int jump) {
  if (jump) goto inside;
  for (int kept[2];;) {
  inside: *UNKNOWN(&kept[0]) = 5;
    int other[2];
    *UNKNOWN(&other[0]) = 6;
    return *UNKNOWN(&kept[0]) + other[0];
  }
}

static jmp_buf environment;
static void thrower(int value) { longjmp(environment, value); }

int main(void) {
  CHECK(classify(9) == 1 && classify(5000) == 2 && classify(-7) == 3 && classify(999) == 0 && classify(11) == 4);
  char buffer[8] = "";
  copy(buffer, "abcdefg", 6);
  CHECK(strcmp(buffer, "abcdef") == 0 && interpret("0010112") == 20 && by_offsets(UNKNOWN(1)) == 20);
  CHECK(into_dead_code(1) == 2 && into_dead_code(0) == -1 && leaves_expression(0) == 9 && leaves_expression(1) == -1);
  CHECK(into_loop(UNKNOWN(1)) == 11);
  if (sizeof(int) == 3 && UNKNOWN(1)) never_defined();
  while (0) never_defined();
  int n = 0;
  CHECK((n++ ?: 7) == 7 && (n++ ?: 7) == 1 && n == 2);
  volatile int caught = 0;
  if (setjmp(environment) < 3) thrower(++caught);
  CHECK(caught == 3);
}
