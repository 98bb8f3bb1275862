// times.h: the seconds that LLVM has spent on some code.
#pragma once

typedef struct {
  double passes, generation;
} llvm_times;
