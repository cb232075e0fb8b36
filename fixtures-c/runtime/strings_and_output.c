// prints: [   42|2.50  |abc|x|-9000000000|ff|100%]
// prints: line
// prints: !?
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "expect.h"

int main(void) {
  char text[] = "offload", copy[32];
#pragma omp target map(alloc: copy)
  {
    printf("[%*d|%-6.2f|%.3s|%c|%lld|%hhx|100%%]\n", 5, 42, 2.5, "abcdef", 'x', -9000000000LL, 255);
    puts("line");
    putchar('!');
    fprintf(stdout, "%s\n", "?");
    assert(strlen(text) == 7);
    EXPECT(strcmp(strcat(strcpy(copy, text), "ed"), "offloaded"), 0);
    EXPECT(strncmp(copy, text, 7) == 0 && strcmp(text, copy) < 0 && memcmp("\xff", text, 1) > 0, 1);
    EXPECT(strchr(copy, 'o') == copy && strrchr(copy, 'o') == copy + 4 && !strchr(copy, 'z'), 1);
    EXPECT(strstr(copy, "load") - copy, 3);
    EXPECT(strspn(copy, "fo") * 10 + strcspn(copy, "da"), 35);
    memmove(copy + 1, copy, strlen(text));
    EXPECT(strcmp(copy, "ooffloadd"), 0);
    EXPECT(strncpy(copy, text + 4, 6)[5], 0);
    EXPECT(abs(-text[0]) + labs(-(1L << 40)), 'o' + (1L << 40));
  }
  return all_failures();
}
