#include "squares.hpp"

void square_each(const ingot::Array<int>& values) {
  ingot::parallel_for(values.size(), [=](ingot::Index i) { values[i] *= values[i]; });
}
