// Messages from a device to the user.
#ifndef OMPCC_REPORT_H
#define OMPCC_REPORT_H

#include "interface.h"

// The location may be null.
__attribute__((cold)) void __ompcc_warn(const Location *, const char *message);
__attribute__((cold, noreturn)) void __ompcc_stop(const Location *, const char *message);

// On GPUs only.
__attribute__((cold, noreturn)) void __ompcc_fail_assertion(const char *condition, const char *file,
                                                            unsigned line, const char *function);

#endif
