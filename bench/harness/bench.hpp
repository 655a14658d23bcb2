#pragma once

// Measures Ingot beside a peer. CONTRIBUTING.md shows how to add a benchmark.

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <string>
#include <vector>

#include <ingot/ingot.hpp>

namespace ingot::bench {

/// What one run does, which turns its time into a rate. With no amount, rows show runs per ms.
struct Work {
  double amount = 0;
  const char* unit = "";
};

inline Work bytes(auto count) { return {static_cast<double>(count) / 1e9, "GB/s"}; }
inline Work flops(auto count) { return {static_cast<double>(count) / 1e9, "GFLOP/s"}; }
inline Work items(auto count) { return {static_cast<double>(count) / 1e9, "G/s"}; }

/// The target of a row that is only for information, and can be neither met nor missed.
inline constexpr double no_target = 0;

/// Another way to do a case's work.
struct Peer {
  std::string name;
  /// The least that Ingot's speed should be, as a multiple of this peer's.
  double target = 1;
  /// Does the work once. It need not wait for the GPU.
  std::function<void()> run;
  /// In place of the case's own check, for a peer whose results differ or lie elsewhere.
  std::function<bool()> check{};
};

/// One piece of work. Give either `run` or `launch`; neither needs to wait.
struct Case {
  std::string name;
  Work work{};
  std::function<void()> run{};
  /// Passes its argument's options on to its launches. That adds a row whose peer is the same code
  /// without bounds checks.
  std::function<void(Launch)> launch{};
  std::vector<Peer> peers{};
  /// Restores the inputs and spoils the outputs.
  std::function<void()> reset{};
  /// Whether the results are right after `reset` and one run.
  std::function<bool()> check;
};

/// Checks each side's results, times the sides in turns, and prints a row per peer. Returns Ingot's
/// speed as a multiple of each peer's.
std::vector<double> compare(const Case& work);

/// A row whose figures the caller measured.
struct Row {
  enum class Goal : std::uint8_t { at_least, at_most };

  std::string name;
  std::string peer;
  double ours;
  double theirs;
  std::string unit;
  Goal goal;
  /// The bound on `ours / theirs`.
  double target;
};

void report(const Row& row);
void skip(const std::string& name, const std::string& reason);

/// Calls each of `samplers` in turn, `rounds` times over, and gives the median of each. Before each
/// call it waits for what Ingot is compiling in the background.
std::vector<double> medians(const std::vector<std::function<double()>>& samplers, int rounds);

/// The seconds that `action` takes.
double seconds(const std::function<void()>& action);

/// Whether the benchmark that is running has a GPU as its device.
bool on_gpu();

/// Seeded, uniform values in [low, high).
std::vector<float> random_floats(Index count, float low, float high, std::uint64_t seed);

/// Element `i` of a random sequence in [1, 2), the same on the host and in a kernel. Inputs too
/// large to keep on the host are made of it.
inline float noise(Index i, std::uint32_t seed) {
  std::uint32_t bits = (static_cast<std::uint32_t>(i) + (seed << 29)) * 0x9E3779B1U;
  bits = (bits ^ (bits >> 15)) * 0x85EBCA77U;
  return 1 + 0x1p-23f * static_cast<float>(bits >> 9);
}

Array<float> noise_array(Index count, std::uint32_t seed);

/// Fills `array` with NaNs, so that an element which a run leaves unwritten fails the check.
template <class T, int N>
void spoil(const Array<T, N>& array) {
  array.fill(static_cast<T>(NAN));
}

/// Whether every `values[i]` is within `tolerance` of `expected(i)`, relative to the larger of that
/// and 1. Prints the first that is not.
template <class T>
bool all_close(const std::vector<T>& values, const auto& expected, double tolerance) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto wanted = static_cast<double>(expected(static_cast<Index>(i)));
    const auto found = static_cast<double>(values[i]);
    if (abs(found - wanted) <= tolerance * fmax(1.0, abs(wanted))) continue;
    std::fprintf(stderr, "element %zu is %.9g, and should be %.9g\n", i, found, wanted);
    return false;
  }
  return true;
}

/// The same for a large array, which it fetches a piece at a time and checks on all cores.
template <class T>
bool all_close(const Array<T>& array, const auto& expected, T tolerance) {
  std::vector<T> piece;
  Index wrong = 0;
  for (Index first = 0; first < array.size(); first += piece.size()) {
    piece.resize(std::min<Index>(1 << 23, array.size() - first));
    copy(array.slice(first, first + piece.size()), piece);
#pragma omp parallel for reduction(+ : wrong)
    for (std::size_t i = 0; i < piece.size(); ++i) {
      const T wanted = expected(first + static_cast<Index>(i));
      wrong += !(abs(piece[i] - wanted) <= tolerance * fmax(T{1}, abs(wanted)));
    }
  }
  if (wrong > 0) std::fprintf(stderr, "%ld of %ld elements are wrong\n", wrong, array.size());
  return wrong == 0;
}

namespace detail {

enum class Where : std::uint8_t { cpu, gpu, both };

/// A null `body` is a benchmark that needs nvcc, in a build without it.
bool enrol(const char* name, Where where, void (*body)());

}  // namespace detail
}  // namespace ingot::bench

#define INGOT_BENCH_ON(where, name, body)                                               \
  [[maybe_unused]] void bench_##where##_##name();                                       \
  [[maybe_unused]] const bool enrolled_##where##_##name =                               \
      ::ingot::bench::detail::enrol(#name, ::ingot::bench::detail::Where::where, body); \
  void bench_##where##_##name()

// Each defines a benchmark, in an unnamed namespace, whose body runs with that device current.
// Only BENCH_GPU may call into .cu files.
#define BENCH(name) INGOT_BENCH_ON(both, name, bench_both_##name)
#define BENCH_CPU(name) INGOT_BENCH_ON(cpu, name, bench_cpu_##name)
#ifdef INGOT_BENCH_NVCC
#define BENCH_GPU(name) INGOT_BENCH_ON(gpu, name, bench_gpu_##name)
#else
#define BENCH_GPU(name) INGOT_BENCH_ON(gpu, name, nullptr)
#endif
