// Cooperative kernels beside the same ones under nvcc, and the example histogram beside CUB.

#include "cooperative/problem.hpp"
#include "histogram.hpp"

namespace ingot::bench {
namespace {

BENCH_GPU(cooperative) {
  const Problem p{.side = 8192};
  const float* in = p.in.data();
  float* out = p.out.data();
  const auto measure = [](Case work, const std::function<void()>& peer) {
    compare(against(std::move(work), {"nvcc", 0.95, peer}));
  };
  measure(p.reduction<shuffle_reduction>("shuffle reduction"),
          [&] { nvcc::shuffle_reduction(p.sums.data(), in, p.count); });
  measure(p.transpose(), [&] { nvcc::transpose(out, in, p.side); });
  measure(p.scan<shuffle_scan>(), [&] { nvcc::shuffle_scan(out, in, p.count); });
  measure(p.sort(), [&] { nvcc::bitonic_sort(out, in, p.count); });
}

template <class T>
void measure_histogram(const char* name, const std::vector<float>& values) {
  const std::vector<T> host(values.begin(), values.end());
  std::vector<std::uint64_t> expected(example::bins);
  for (const T sample : host) ++expected[sample];
  const auto right = [&](const auto& array) {
    return all_close(array.to_vector(), [&](Index bin) { return expected[bin]; }, 0);
  };

  const Array<T> samples = to_device(host);
  const Array<std::uint64_t> counts(example::bins);
  const Array<std::uint32_t> cub_counts(example::bins);
  std::size_t size = 0;
  const auto cub = [&](void* scratch) {
    nvcc::histogram(scratch, size, cub_counts.data(), samples.data(), samples.size());
  };
  cub(nullptr);
  const Array<char> scratch(size);

  compare({.name = name,
           .work = bytes(host.size() * sizeof(T)),
           .run = [&] { example::histogram(counts, samples); },
           .peers = {{"CUB", 1, [&] { cub(scratch.data()); }, [&] { return right(cub_counts); }}},
           .reset = [&] { counts.fill(1); },
           .check = [&] { return right(counts); }});
}

BENCH_GPU(histogram) {
  const std::vector<float> values = random_floats(1 << 28, 0, example::bins, 12);
  measure_histogram<std::uint8_t>("histogram, u8", values);
  measure_histogram<std::uint32_t>("histogram, u32", values);
}

}  // namespace
}  // namespace ingot::bench
