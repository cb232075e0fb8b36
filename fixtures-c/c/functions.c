// flags: -std=gnu17 -w
// with: functions.part.c
#include "check.h"
#include <stdarg.h>

struct Pair { double real; long whole; };
struct Large { long values[4]; };

static double total(const char *kinds, ...) {
  va_list list, copy;
  va_start(list, kinds);
  va_copy(copy, list);
  double sum = 0;
  for (; *kinds; kinds++) switch (*kinds) {
    case 'i': sum += va_arg(copy, int); break;
    case 'd': sum += va_arg(copy, double); break;
    case 'x': sum += va_arg(copy, long double); break;
    case 'p': { struct Pair pair = va_arg(copy, struct Pair); sum += pair.real * pair.whole; break; }
    case 'l': sum += va_arg(copy, struct Large).values[3]; break;
  }
  sum += va_arg(list, int);
  va_end(copy), va_end(list);
  return sum;
}

static double old_style(small, real) char small; float real; { return small + real; }
double no_prototype();
inline int inline_everywhere(int x) { return x + 1; }
extern inline __attribute__((gnu_inline, always_inline)) int gnu_inline(void) { return 1; }
static struct Large changed(struct Large large) { large.values[0]++; return large; }
static struct Large swapped(const struct Large *in) { struct Large out = {}; out.values[0] = in->values[1]; out.values[1] = in->values[0]; return out; }
typedef union { int *whole; float *real; } Either __attribute__((transparent_union));
static int first(Either either) { return *either.whole; }
static int (*pick(int which))(int) { return which ? inline_everywhere : 0; }

int main() {
  struct Pair p = {1.5, 2};
  struct Large large = {{1, 2, 3, 4}};
  CHECK(total("idxplpppppddddddi", 1, 2.0f, 3.0L, p, large, p, p, p, p, p, 1., 1., 1., 1., 1., 1., 'a') == 132);
  CHECK(old_style(257, 0.5) == 1.5 && no_prototype(2, 0.25f) == 2.25 && (**pick(1))(4) == 5 && gnu_inline() == 1);
  CHECK(changed(changed(large)).values[0] == 3 && large.values[0] == 1 && (UNKNOWN(0) ? large : changed(large)).values[0] == 2);
  large = swapped(&large);
  CHECK(large.values[0] == 2 && large.values[1] == 1 && first(&(int){6}) == 6);
}
