#include <ingot/ingot.hpp>

#include "libraries.hpp"

int shared::cube(int x) { return x * x * x; }

void shared::write_which_binary(int* out) {
  ingot::launch({}, [=] { *out = which_binary(); });
}
