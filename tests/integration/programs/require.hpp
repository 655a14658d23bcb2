#pragma once

#include <cstdio>
#include <cstdlib>

/// Like `assert`, but whatever `NDEBUG` says. The fixtures are silent when all is well.
#define REQUIRE(...) require(__VA_ARGS__, #__VA_ARGS__, __LINE__)

inline void require(bool holds, const char* text, int line) {
  if (holds) return;
  std::fprintf(stderr, "line %d: not true: %s\n", line, text);
  std::_Exit(EXIT_FAILURE);
}
