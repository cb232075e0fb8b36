#include "report.h"

#include "hardware.h"

// The driver's. It prints to standard error and ends the kernel.
[[noreturn]] void __assertfail(const char *message, const char *file, uint32_t line, const char *function,
                               size_t character_size);

void __ompcc_warn(const Location *, const char *message) {
  print(STANDARD_ERROR, "ompcc: warning: %s\n", &message);
}
void __ompcc_stop(const Location *, const char *message) {
  __assertfail(message, "ompcc", 0, "device runtime", 1);
}

void __ompcc_fail_assertion(const char *condition, const char *file, unsigned line, const char *function) {
  __assertfail(condition, file, line, function, 1);
}
