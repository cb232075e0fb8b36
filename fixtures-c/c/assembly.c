#include "check.h"
#include <cpuid.h>

__asm__(".text\nforty_two: movl $42, %eax\nret");
int forty_two(void);

static int is_zero(int value) {
  int doubled;
  __asm__ goto("lea (%1,%1), %0; test %1, %1; jz %l[zero]" : "=&r"(doubled) : "r"(value) : "cc" : zero);
  return doubled;
zero:
  return doubled - 1;
}

int main(void) {
  int sum = 3, memory = 10;
  __asm__("addl %[in], %[out]" : [out] "+rm"(sum) : [in] "g"(UNKNOWN(4)));
  __asm__ volatile("addl %1, %0" : "+m"(memory) : "i"(2 + 3) : "memory");
  unsigned long low, high;
  __asm__("mulq %3" : "=a"(low), "=d"(high) : "0"(~0ul), "rm"(16ul) : "cc");
  CHECK(sum == 7 && memory == 15 && low == ~15ul && high == 15 && forty_two() == 42 && is_zero(0) == -1 && is_zero(4) == 8);

  _Bool carried;
  long widened;
  __asm__("addq %2, %1" : "=@ccc"(carried), "+r"(low) : "r"(100l));
  __asm__("" : "=g"(widened) : "0"(UNKNOWN(-2)));
  double root;
  __asm__("sqrtsd %1, %0" : "=x"(root) : "x"(9.0));
  struct { short a, b; } pair = {1, 2};
  __asm__("roll $16, %0" : "+r"(pair));
  register long fixed __asm__("r10") = 5;
  __asm__("movq %%r10, %0" : "=r"(high) : "r"(fixed));
  CHECK(carried && (int)widened == -2 && root == 3 && pair.a == 2 && high == 5);
  unsigned a, b, c, d;
  CHECK(__get_cpuid(1, &a, &b, &c, &d) && d & bit_SSE2);
}
