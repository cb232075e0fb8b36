#include "location.h"

#include <stdio.h>
#include <string.h>

void __ompcc_begin_message(const Location *location, const char *severity) {
  // ";file;function;line;column;;" is read from the end, since a file's name may hold a semicolon.
  const char *text = location && location->text ? location->text : "";
  const char *separators[5];
  int found = 0;
  for (size_t end = strlen(text); found < 5 && end > 1;)
    if (text[--end] == ';') separators[found++] = text + end;
  int line = 0, column = 0;
  if (found == 5 && sscanf(separators[3], ";%d;%d", &line, &column) == 2 && line > 0)
    fprintf(stderr, "%.*s:%d:%d: %s: ", (int)(separators[4] - text - 1), text + 1, line, column, severity);
  else
    fprintf(stderr, "ompcc: %s: ", severity);
}
