#include <ingot/ingot.hpp>

#include "first_launch.hpp"

using namespace ingot;

namespace {

void vadd(View<float> c, View<const float> a, View<const float> b) {
  const Index i = thread_position_in_grid().x;
  if (i < c.size()) c[i] = a[i] + b[i];
}

}  // namespace

int main() {
  const Array<float> a = to_device(multiples_of(1));
  const Array<float> b = to_device(multiples_of(2));
  const Array<float> c = similar(a);
  synchronize();
  const auto run = [&] {
    launch<vadd>({.groups = length / threads, .threads = threads}, c, a, b);
    synchronize();
  };
  return time_first_launch(run, [&] { return c.to_vector(); });
}
