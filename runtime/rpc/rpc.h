#ifndef OMPCC_RPC_H
#define OMPCC_RPC_H

// Has libomptarget's server thread do a printf.
int __ompcc_print_on_host(enum Stream, const char *format, const void *arguments);

#endif
