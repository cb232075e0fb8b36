// printf for lanes, and the simulator's reports.
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "block.h"
#include "clock.h"
#include "location.h"
#include "report.h"

uint64_t __ompcc_vgpu_nanoseconds(void) { return host_nanoseconds(); }

#define TAKE(Type, cursor) \
  (cursor = __builtin_align_up(cursor, sizeof(Type)) + sizeof(Type), ((const Type *)cursor)[-1])

// Gives the host's printf one conversion at a time.
int __ompcc_vgpu_print(int descriptor, const char *format, const void *arguments) {
  FILE *stream = descriptor == STDERR_FILENO ? stderr : stdout;
  const char *cursor = arguments;
  int written = 0;
  flockfile(stream);
  while (*format) {
    size_t length = strcspn(format, "%");
    written += fwrite(format, 1, length, stream);
    format += length;
    if (!*format) break;
    char conversion[128];
    size_t used = 0, modifiers = 1 + strspn(format + 1, "-+ #0123456789.*hljzt'");
    for (size_t i = 0; i < modifiers && used < sizeof conversion - 16; i++) {
      int star = format[i] == '*' ? TAKE(int, cursor) : 0;
      if (format[i] != '*')
        conversion[used++] = format[i];
      else if (star < 0 && format[i - 1] == '.')
        used--;
      else
        used += sprintf(conversion + used, "%d", star);
    }
    char letter = conversion[used++] = format[modifiers];
    conversion[used] = 0;
    if (!letter) break;
    format += modifiers + 1;
    if (strchr("aAeEfFgG", letter))
      written += fprintf(stream, conversion, TAKE(double, cursor));
    else if (strchr("sp", letter) || (strchr("diouxX", letter) && strpbrk(conversion, "ljzt")))
      written += fprintf(stream, conversion, TAKE(uint64_t, cursor));
    else if (strchr("diouxXc", letter))
      written += fprintf(stream, conversion, TAKE(int, cursor));
    else
      written += fprintf(stream, "%s", letter == '%' ? "%" : conversion);
  }
  funlockfile(stream);
  return written;
}

static void say(const Location *location, const char *severity, const char *format, va_list arguments) {
  __ompcc_begin_message(location, severity);
  vfprintf(stderr, format, arguments);
  fputc('\n', stderr);
}

void __ompcc_report_error(const Location *location, const char *format, ...) {
  static pthread_mutex_t never_unlocked = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&never_unlocked);
  fflush(stdout);
  va_list arguments;
  va_start(arguments);
  say(location
          ?: __ompcc_running_block ? __ompcc_running_block->kernel->location
                                   : NULL,
      "error", format, arguments);
  va_end(arguments);
}

void __ompcc_report_note(const Location *location, const char *format, ...) {
  va_list arguments;
  va_start(arguments);
  say(location, "note", format, arguments);
  va_end(arguments);
}

void __ompcc_end_report(void) {
  if (__ompcc_running_block)
    __ompcc_report_note(__ompcc_running_block->kernel->location, "in this target region");
  fflush(stderr);
  // Other blocks are still running, so nothing may be torn down.
  _exit(1);
}

void __ompcc_warn(const Location *location, const char *message) {
  flockfile(stderr);
  __ompcc_begin_message(location, "warning");
  fprintf(stderr, "%s\n", message);
  funlockfile(stderr);
}

void __ompcc_stop(const Location *location, const char *message) {
  __ompcc_report_error(location, "%s", message);
  __ompcc_end_report();
}

void __ompcc_fail_assertion(const char *condition, const char *file, unsigned line, const char *function) {
  __ompcc_report_error(NULL, "%s:%u: %s: Assertion `%s' failed in team %u, thread %u", file, line, function,
                       condition, __ompcc_vgpu_block(), __ompcc_vgpu_thread());
  abort();
}
