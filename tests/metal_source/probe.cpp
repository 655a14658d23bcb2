#include "probe.hpp"

#include <bit>
#include <cmath>

#include "support/expect.hpp"

namespace ingot::test {
namespace {

/// Each element becomes two words: its kind (unsigned, signed or real) and its bits.
constexpr const char* recorder = R"(
template <class T> void record(thread const T& value, device ulong* thread& out) {
  *out++ = is_floating_point_v<T> ? 2 : is_signed_v<T>;
  *out++ = is_floating_point_v<T> ? as_type<uint>(float(value)) : ulong(value);
}
template <class T, int N> void record(thread const vec<T, N>& value, device ulong* thread& out) {
  for (int i = 0; i < N; ++i) record(value[i], out);
}
template <class T> void yield(T value, device ulong* thread& out, device ulong* end) {
  record(value, out);
  out[0] = 3;
  out = end;
}
)";

constexpr std::size_t words_per_yield = 10;
constexpr std::uint64_t end_mark = 3;

std::vector<long double> decode(const std::uint64_t* words) {
  std::vector<long double> values;
  for (; words[0] != end_mark && values.size() < 4; words += 2) {
    const long double readings[] = {static_cast<long double>(words[1]),
                                    static_cast<long double>(static_cast<std::int64_t>(words[1])),
                                    std::bit_cast<float>(static_cast<std::uint32_t>(words[1]))};
    values.push_back(readings[words[0]]);
  }
  return values;
}

bool agree(long double got, long double wanted, long double tolerance) {
  if (std::isnan(wanted)) return std::isnan(got);
  return got == wanted || std::abs(got - wanted) <= tolerance * std::fmax(1, std::abs(wanted));
}

}  // namespace

Library metal(const std::string& text, const MetalOptions& options) {
  return Library::from_metal("#include <metal_stdlib>\nusing namespace metal;\n" + text, options);
}

void expect_yields(const std::string& declarations, const std::string& statements,
                   const std::vector<Yield>& yields, const MetalOptions& options) {
  std::string text = declarations + recorder +
                     "kernel void probe(device ulong* out, constant int* n, device const float* f, "
                     "device uchar* memory) {\n" +
                     statements;
  for (const Yield& yield : yields) {
    text +=
        "\nyield(" + yield.expression + ", out, out + " + std::to_string(words_per_yield) + ");";
  }
  const auto out = zeros<std::uint64_t>(yields.size() * words_per_yield);
  call(metal(text + "}", options).function("probe"), {}, out,
       to_device(tabulate(256, [](Index i) { return static_cast<int>(i); })),
       to_device(tabulate(256, [](Index i) { return static_cast<float>(i); })),
       zeros<std::uint8_t>(1024));

  const std::vector<std::uint64_t> words = out.to_vector();
  for (std::size_t i = 0; i < yields.size(); ++i) {
    const Yield& yield = yields[i];
    const std::vector<long double> got = decode(&words[i * words_per_yield]);
    bool same = got.size() == yield.values.size();
    for (std::size_t j = 0; same && j < got.size(); ++j) {
      same = agree(got[j], yield.values[j], yield.tolerance);
    }
    EXPECT_TRUE(same) << yield.expression << " is " << testing::PrintToString(got) << ", not "
                      << testing::PrintToString(yield.values);
  }
}

}  // namespace ingot::test
