// Launches nothing itself, so any compiler can build it.

#include <cstdio>

#include "squares.hpp"

int main() {
  const ingot::Array<int> values = ingot::to_device(std::vector{1, 2, 3});
  square_each(values);
  for (const int value : values.to_vector()) std::printf("%d ", value);
}
