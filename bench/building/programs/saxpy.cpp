// One kernel. saxpy.cu is the same in CUDA.

#include <ingot/ingot.hpp>

// NOLINTNEXTLINE(misc-use-internal-linkage): it must be compiled, though nothing calls it.
void saxpy(float a, ingot::View<const float> x, ingot::View<float> y) {
  ingot::parallel_for(y.size(), [=](ingot::Index i) { y[i] += a * x[i]; });
}

#ifdef WHOLE_PROGRAM
#include <vector>

int main() {
  const std::vector<float> ones(1000, 1);
  const auto x = ingot::to_device(ones);
  const auto y = ingot::to_device(ones);
  saxpy(2, x, y);
  return y.to_vector().back() == 3 ? 0 : 1;
}
#endif
