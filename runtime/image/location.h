// For messages from the devices that run on the host's cores.
#ifndef OMPCC_LOCATION_H
#define OMPCC_LOCATION_H

#include "interface.h"

// Writes "file:line:column: severity: " to standard error, or "ompcc: severity: " with no location.
void __ompcc_begin_message(const Location *, const char *severity);

#endif
