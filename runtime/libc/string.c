#include <stddef.h>

#include "libc.h"

// The back ends expand these three.
void *LIBC(memcpy)(void *restrict to, const void *restrict from, size_t size) {
  return __builtin_memcpy(to, from, size);
}
void *LIBC(memmove)(void *to, const void *from, size_t size) { return __builtin_memmove(to, from, size); }
void *LIBC(memset)(void *to, int byte, size_t size) { return __builtin_memset(to, byte, size); }

int LIBC(memcmp)(const void *left, const void *right, size_t size) {
  const unsigned char *a = left, *b = right;
  for (size_t i = 0; i < size; i++)
    if (a[i] != b[i]) return a[i] - b[i];
  return 0;
}

void *LIBC(memchr)(const void *bytes, int wanted, size_t size) {
  for (size_t i = 0; i < size; i++)
    if (((const char *)bytes)[i] == (char)wanted) return (char *)bytes + i;
  return NULL;
}

size_t LIBC(strnlen)(const char *text, size_t most) {
  size_t length = 0;
  while (length < most && text[length]) length++;
  return length;
}

size_t LIBC(strlen)(const char *text) { return LIBC(strnlen)(text, (size_t)-1); }

int LIBC(strncmp)(const char *left, const char *right, size_t most) {
  for (size_t i = 0; i < most; i++)
    if (left[i] != right[i] || !left[i]) return (unsigned char)left[i] - (unsigned char)right[i];
  return 0;
}

int LIBC(strcmp)(const char *left, const char *right) { return LIBC(strncmp)(left, right, (size_t)-1); }

char *LIBC(strcpy)(char *restrict to, const char *restrict from) {
  return LIBC(memcpy)(to, from, LIBC(strlen)(from) + 1);
}

char *LIBC(strncpy)(char *restrict to, const char *restrict from, size_t size) {
  size_t length = LIBC(strnlen)(from, size);
  LIBC(memset)(to + length, 0, size - length);
  return LIBC(memcpy)(to, from, length);
}

char *LIBC(strncat)(char *restrict to, const char *restrict from, size_t most) {
  char *end = to + LIBC(strlen)(to);
  size_t length = LIBC(strnlen)(from, most);
  LIBC(memcpy)(end, from, length);
  end[length] = 0;
  return to;
}

char *LIBC(strcat)(char *restrict to, const char *restrict from) {
  return LIBC(strncat)(to, from, (size_t)-1);
}

char *LIBC(strchr)(const char *text, int wanted) {
  return LIBC(memchr)(text, wanted, LIBC(strlen)(text) + 1);
}

char *LIBC(strrchr)(const char *text, int wanted) {
  for (size_t i = LIBC(strlen)(text) + 1; i-- > 0;)
    if (text[i] == (char)wanted) return (char *)text + i;
  return NULL;
}

char *LIBC(strstr)(const char *text, const char *part) {
  for (size_t length = LIBC(strlen)(part);; text++) {
    if (LIBC(strncmp)(text, part, length) == 0) return (char *)text;
    if (!*text) return NULL;
  }
}

size_t LIBC(strspn)(const char *text, const char *accepted) {
  size_t length = 0;
  while (text[length] && LIBC(strchr)(accepted, text[length])) length++;
  return length;
}

size_t LIBC(strcspn)(const char *text, const char *rejected) {
  size_t length = 0;
  while (!LIBC(strchr)(rejected, text[length])) length++;
  return length;
}

char *LIBC(strpbrk)(const char *text, const char *wanted) {
  text += LIBC(strcspn)(text, wanted);
  return *text ? (char *)text : NULL;
}
