// Loaded with dlopen. The editions have the same symbols, and differ only in a number.

#include <ingot/ingot.hpp>

namespace {

int base = 0;

}  // namespace

extern "C" {

int module_edition() { return EDITION; }

/// Queues `*out = new_base + EDITION`.
void module_write(int* out, int new_base) {
  base = new_base;
  ingot::launch({}, [=] { *out = base + module_edition(); });
}

void module_fail() {
  ingot::launch({.options = {.name = "doomed"}}, [] { throw std::range_error("from the module"); });
}

int module_compute() {
  const ingot::Array<int> out(1);
  module_write(out.data(), 39);
  // Its general variant is still being compiled when the caller closes this library.
  ingot::launch({}, [=, one = ingot::specialize(1)] { out[0] += one; });
  return out.to_vector()[0];
}
}
