#pragma once

#include <cstdio>
#include <cstdlib>

/// An invariant of libtune's own, never a check of input. It is tested in the sanitised build, and
/// costs nothing in any other.
#ifdef TUNE_ASSERTIONS
#define TUNE_ASSERT(condition)                                                                 \
  ((condition) ? void()                                                                        \
               : (std::fprintf(stderr, "%s:%d: not so: %s\n", __FILE__, __LINE__, #condition), \
                  std::abort()))
#else
#define TUNE_ASSERT(condition) void(sizeof(!(condition)))
#endif
