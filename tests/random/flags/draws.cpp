// Built under several compilers and flags. Scalar draws, on the host and in kernels, must keep the
// bits of the library's fills, which the fixtures check.

#include <cstdint>
#include <cstdio>
#include <cstring>
#include <vector>

#include <ingot/ingot.hpp>

using namespace ingot;

namespace {

constexpr Index length = 20'000;

template <class T>
bool same_bits(const char* name, const char* way, const std::vector<T>& found,
               const std::vector<T>& wanted) {
  const void* bytes = found.data();
  const bool same =
      std::memcmp(bytes, static_cast<const void*>(wanted.data()), length * sizeof(T)) == 0;
  if (!same) std::printf("%s differs %s\n", name, way);
  return same;
}

/// Scalar draws give every `stride`th element of a fill.
template <class T, class Distribution>
bool agrees(const char* name, const Distribution& distribution, Index stride = 1) {
  const Tandem start = Tandem::from_key({1, 2, 3, 4}, 77);
  const auto sample = [&](const std::vector<T>& all) {
    std::vector<T> some(length);
    for (Index i = 0; i < length; ++i) some[i] = all[i * stride];
    return some;
  };

  std::vector<T> filled(length * stride);
  Tandem(start).fill(filled, distribution);
  const std::vector<T> wanted = sample(filled);

  Tandem generator = start;
  std::vector<T> drawn(length);
  for (T& value : drawn) value = generator.next<T>(distribution);
  bool right = same_bits(name, "in scalar draws", drawn, wanted);

  const Array<T> array(length * stride);
  Tandem(start).fill(array, distribution);
  right &= same_bits(name, "in an array", sample(array.to_vector()), wanted);

#ifdef __clang__
  const Array<T> out(length);
  parallel_for(length, [=](Index i) {
    Tandem own = start;
    own.set_position(start.position() + (i * stride * 8 * sizeof(T)));
    out[i] = own.next<T>(distribution);
  });
  right &= same_bits(name, "in a kernel", out.to_vector(), wanted);
#endif
  return right;
}

/// A process built with `-ffast-math` takes subnormal numbers for zero.
bool subnormal_weights_count() {
  const std::uint64_t bits[] = {1, 3, 0};
  std::vector<double> weights(3);
  std::memcpy(weights.data(), bits, sizeof(bits));
  return ChoiceTable(weights).host_view().capacity == 0x1555555555555556;
}

bool seeded_arrays_repeat() {
  std::vector<float> wanted(length);
  Tandem(5).fill(wanted, Normal{});
  seed(5);
  return same_bits("randn", "from its generator", randn<float>(length).to_vector(), wanted);
}

}  // namespace

int main() {
  bool right = agrees<float>("uniform float", Uniform{});
  right &= agrees<double>("uniform double", Uniform{});
  right &= agrees<float>("normal float", Normal{}, 2);
  right &= agrees<double>("normal double", Normal{});
  right &= agrees<float>("exponential float", Exponential{});
  right &= agrees<double>("exponential double", Exponential{});
  right &= agrees<std::int64_t>("bounded", Below<std::uint64_t>{1000, -3});
  return right && subnormal_weights_count() && seeded_arrays_repeat() ? 0 : 1;
}
