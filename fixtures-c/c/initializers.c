// flags: -w
#include "check.h"
#include <stddef.h>
#include <string.h>
#include <uchar.h>

struct Point { int x, y; };
struct Shape { const char *name; struct Point corners[3]; union { long whole; float part; }; };
struct Flexible { int count; short items[]; };

static int table[1000] = {[2] = 5, [10 ... 12] = 7, [999] = 9};
static struct Shape shapes[] = {{"a", {[1].y = 4}, .part = 1.5f}, [2] = {.corners = {1, 2, 3}, .whole = -1}};
static struct Flexible flexible = {3, {7, 8, 9}};
static struct Node { struct Node *next; int value; } ring[2] = {{ring + 1, 1}, {&ring[0], 2}};
static int *inside = &shapes[2].corners[1].x, *literal = (int[]){4, 5};
static long address = (long)&table[2];
static char exact[3] = "abc", roomy[200] = "ab", rows[2][4] = {"x", {"yz"}};
static const wchar_t *wide = L"é€";
static char16_t halves[] = u"a😀";
static long double precise[] = {1.0L / 3, -0.0L};
static union { char small; double large; } partial = {1};
static const struct Point origin = {3, 4};
static struct Point copies[] = {origin, (struct Point){5, 6}};
static struct { struct Point p; } overridden = {.p = (struct Point){1, 2}, .p.y = 9};
static const struct Shape triangles[] = {{}, {.corners[2] = {7, 8}}};
static struct Point picked = 1 ? triangles[1].corners[2] : origin;
int tentative[];

static int calls;
static int next(void) { return ++calls; }
static void dirty(void) { volatile char junk[4096]; for (int i = 0; i < 4096; i++) junk[i] = -1; }

static void automatic(void) {
  int sparse[500] = {[3] = calls + 1 > 0, [400 ... 402] = next()};
  CHECK(sparse[3] == 1 && sparse[400] == 1 && sparse[402] == 1 && sparse[0] == 0 && sparse[499] == 0 && calls == 1);
  char text[300] = "hello", none[8] = {};
  CHECK(strcmp(text, "hello") == 0 && text[299] == 0 && none[7] == 0);
  struct Shape shape = {.corners[2] = origin, .corners[2].x = 8, .name = text};
  CHECK(shape.corners[2].x == 8 && shape.corners[2].y == 4 && shape.corners[0].x == 0 && shape.whole == 0);
  double dense[] = {1, -2, 3, 4, 5, 6, 7, 8, -0.0};
  CHECK(dense[1] == -2 && 1 / dense[8] < 0);
  struct Point p = {1, 2};
  p = (struct Point){p.y, p.x};
  CHECK(p.x == 2 && p.y == 1);
  for (int i = 0; i < 2; i++) CHECK((*(int[2]){5})++ == 5);
  CHECK(offsetof(struct Shape, corners[UNKNOWN(2)].y) == 28);
}

// The stack has room for one of these, and not for two.
static struct Vast { char bytes[5 << 20]; } vast;
static void reset(void) { vast = (struct Vast){{[9] = 1}}; }

int main(void) {
  reset();
  CHECK(vast.bytes[9] == 1);
  CHECK(table[2] == 5 && table[11] == 7 && table[13] == 0 && table[999] == 9 && *(int *)address == 5);
  CHECK(sizeof shapes == 3 * sizeof *shapes && shapes[0].corners[1].y == 4 && shapes[0].part == 1.5f);
  CHECK(!shapes[1].name && *inside == 3 && shapes[2].whole == -1 && literal[1] == 5);
  CHECK(flexible.items[2] == 9 && ring[0].next->next->value == 1 && tentative[0] == 0);
  CHECK(exact[2] == 'c' && roomy[1] == 'b' && roomy[199] == 0 && rows[1][1] == 'z');
  CHECK(wide[1] == 0x20ac && !wide[2] && sizeof halves == 8 && halves[1] == 0xd83d);
  CHECK(precise[0] == UNKNOWN(1.0L) / 3 && __builtin_signbit(precise[1]) && ((char *)&partial)[7] == 0);
  CHECK(copies[0].y == 4 && copies[1].x == 5 && overridden.p.x == 1 && overridden.p.y == 9);
  CHECK(picked.y == 8);
  dirty();
  automatic();
}
