// Counts the bytes of some noise with the kernel in histogram.hpp, and checks the counts.

#include "histogram.hpp"

#include <algorithm>
#include <cstdint>
#include <vector>

using namespace ingot;

int main() {
  const Array<std::uint8_t> noise(1'000'003);
  parallel_for(noise.size(), [=](Index i) {
    noise[i] = static_cast<std::uint8_t>(std::clamp(128 + 30 * thread_randn(), 0.0f, 255.0f));
  });

  // A slice need not start or end at a whole packet.
  const Array<std::uint8_t> samples = noise.slice(5, noise.size());
  const Array<std::uint64_t> counts(example::bins);
  example::histogram(counts, samples);

  const std::vector<std::uint64_t> found = counts.to_vector();
  for (int value = 0; value < 256; value += 32) println("{}: {}", value, found[value]);

  std::vector<std::uint64_t> expected(example::bins);
  for (const std::uint8_t sample : samples.to_vector()) ++expected[sample];
  return found == expected ? 0 : 1;
}
