unsigned long column(void) {
  return __builtin_dwarf_sp_column(); // error: the builtin '__builtin_dwarf_sp_column' is not supported
}
