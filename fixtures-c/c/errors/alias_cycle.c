int first(void) __attribute__((alias("second"))); // error: cycle
int second(void) __attribute__((alias("first")));
