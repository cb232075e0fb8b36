int overridden(void) { return 2; }
int defined_elsewhere(void) { return 5; }
