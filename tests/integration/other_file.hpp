#pragma once

#include <ingot/ingot.hpp>

namespace other_file {

struct Counter {
  int step;
  [[nodiscard]] int after(int steps) const;
};

extern int offset;

void write_indices(ingot::View<int> out);
int negate(int x);
/// Launches this file's own `static` kernel, which has a namesake in the test's file.
void launch_namesake(const ingot::Array<int>& out);

}  // namespace other_file
