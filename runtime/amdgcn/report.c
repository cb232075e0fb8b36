#include "report.h"

#include "hardware.h"

void __ompcc_warn(const Location *, const char *message) {
  print(STANDARD_ERROR, "ompcc: warning: %s\n", &message);
}

void __ompcc_stop(const Location *, const char *message) {
  print(STANDARD_ERROR, "ompcc: error: %s\n", &message);
  __builtin_trap();
}

void __ompcc_fail_assertion(const char *condition, const char *file, unsigned line, const char *function) {
  const uintptr_t arguments[] = {(uintptr_t)file, line, (uintptr_t)function, (uintptr_t)condition};
  print(STANDARD_ERROR, "%s:%lu: %s: Assertion `%s' failed.\n", arguments);
  __builtin_trap();
}
