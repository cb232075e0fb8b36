double no_prototype(int whole, double real) { return whole + real; }
int inline_everywhere(int x) { return x + 1; }
