#include "report.h"

#include <stdio.h>
#include <stdlib.h>

#include "location.h"

static void say(const Location *location, const char *severity, const char *message) {
  fflush(stdout);
  flockfile(stderr);
  __ompcc_begin_message(location, severity);
  fprintf(stderr, "%s\n", message);
  funlockfile(stderr);
}

void __ompcc_warn(const Location *location, const char *message) { say(location, "warning", message); }

void __ompcc_stop(const Location *location, const char *message) {
  say(location, "error", message);
  abort();
}
