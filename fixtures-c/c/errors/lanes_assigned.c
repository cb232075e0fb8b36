typedef float Floats __attribute__((ext_vector_type(4)));

void swap(Floats *values) {
  values->xy = values->yx; // error: assigning through several lanes is not supported
}
