// The start of each library that takes the place of one that the trainer never calls. The packaging scripts add
// the names.
#include <stdio.h>
#include <stdlib.h>

#define LEFT_OUT(name)                                                                              \
  void name(void) {                                                                                 \
    fputs("libtorch called " #name ", which this package leaves out. Please report it.\n", stderr); \
    _Exit(EXIT_FAILURE);                                                                            \
  }
