// Prints the seconds of one kernel's first launch, and fails if its results are not the host's.
//
//   long_kernel <kernel> short|long

#include <array>
#include <chrono>
#include <cstdio>
#include <string_view>
#include <utility>
#include <vector>

#include <ingot/ingot.hpp>

using namespace ingot;

namespace {

constexpr int threads = 64;
constexpr int elements = threads * 1024;

/// Written out, with no loop.
template <int count, class Step>
void repeat(Step step) {
  [&]<int... k>(std::integer_sequence<int, k...>) {
    [[maybe_unused]] const int steps[] = {(step(k), 0)...};
  }(std::make_integer_sequence<int, count>());
}

std::vector<unsigned> input() {
  std::vector<unsigned> values(elements);
  for (unsigned i = 0; i < elements; ++i) values[i] = (i * 2654435761U >> 7U) % elements;
  return values;
}

bool time_launch(const auto& start, const auto& is_right) {
  synchronize();
  const auto before = std::chrono::steady_clock::now();
  start();
  synchronize();
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - before;
  std::printf("%f\n", taken.count());
  return is_right();
}

/// For `thread(i, in, out, stride)`, whose stride the compiler does not know.
bool time_threads(const auto& thread) {
  const std::vector<unsigned> values = input();
  std::vector<unsigned> expected(elements);
  for (Index i = 0; i < threads; ++i) thread(i, values, expected, threads);
  const auto in = to_device(values);
  const auto out = zeros<unsigned>(elements);
  return time_launch(
      [&] {
        parallel_for(threads, [=, stride = threads](Index i) { thread(i, in, out, stride); });
      },
      [&] { return out.to_vector() == expected; });
}

template <int rounds>
bool time_barriers() {
  const std::vector<unsigned> values = input();
  std::vector<unsigned> expected(threads);
  for (int k = 0; k < rounds; ++k) {
    const std::vector<unsigned> before = expected;
    for (int i = 0; i < threads; ++i) expected[i] += before[(i + k) % threads] + values[i + k];
  }
  const auto in = to_device(values);
  const auto out = zeros<unsigned>(threads);
  const auto kernel = [=] {
    const auto shared = threadgroup_array<unsigned, threads>();
    const Index i = thread_position_in_threadgroup().x;
    unsigned total = 0;
    repeat<rounds>([&](int k) {
      shared[i] = total;
      threadgroup_barrier();
      total += shared[(i + k) % threads] + in[i + k];
      threadgroup_barrier();
    });
    out[i] = total;
  };
  return time_launch([&] { launch({.threads = threads}, kernel); },
                     [&] { return out.to_vector() == expected; });
}

bool time_copy() {
  using Name = std::array<char, 63>;
  std::vector<Name> names(threads);
  for (int i = 0; i < threads * 63; ++i) names[i / 63][i % 63] = static_cast<char>(i % 101);
  const auto from = to_device(names);
  const auto to = zeros<Name>(threads);
  return time_launch([&] { parallel_for(threads, [=](Index i) { to[i] = from[i]; }); },
                     [&] { return to.to_vector() == names; });
}

template <int count>
bool time_column() {
  const std::vector<unsigned> values = input();
  std::vector<unsigned> expected(threads);
  for (int i = 0; i < threads * count; ++i)
    expected[i % threads] = (expected[i % threads] * 3) + values[i];
  const auto in = to_device(values).reshape(elements / threads, threads);
  const auto out = zeros<unsigned>(threads);
  const auto kernel = [=](Index i) {
    unsigned total = 0;
    repeat<count>([&](int k) { total = (total * 3) + in(k, i); });
    out[i] = total;
  };
  return time_launch([&] { parallel_for(threads, kernel); },
                     [&] { return out.to_vector() == expected; });
}

/// For `step(total, k, i, in, out, stride)`, which gives the next total.
template <int count>
bool time_steps(const auto& step) {
  return time_threads([=](Index i, const auto& in, auto& out, int stride) {
    unsigned total = 1;
    repeat<count>([&](int k) { total = step(total, k, i, in, out, stride); });
    out[i] += total;
  });
}

template <int length>
bool time_kernel(std::string_view name) {
  if (name == "neighbouring") {
    return time_steps<length>([](unsigned total, int k, Index i, const auto& in, auto&, int) {
      return (total * 3) + in[i + k];
    });
  }
  if (name == "strided") {
    return time_steps<length>([](unsigned total, int k, Index i, const auto& in, auto&,
                                 int stride) { return (total * 3) + in[i + (stride * k)]; });
  }
  if (name == "looped") {
    return time_threads([](Index i, const auto& in, auto& out, int stride) {
      unsigned total = 1;
      for (int j = 0; j < stride; ++j)
        repeat<length>([&](int k) { total = (total * 3) + in[i + j + k]; });
      out[i] += total;
    });
  }
  if (name == "indirect") {
    return time_steps<length>([](unsigned total, int k, Index i, const auto& in, auto&, int) {
      return in[total ^ (i + k)];
    });
  }
  if (name == "stored") {
    return time_steps<length>(
        [](unsigned total, int k, Index i, const auto&, auto& out, int stride) {
          return out[i + (stride * k)] = (total * 3) + static_cast<unsigned>(i);
        });
  }
  if (name == "branches") {
    return time_steps<length / 2>([](unsigned total, int k, Index i, const auto& in, auto&, int) {
      return total % 3 == 1 ? total + in[i + k] : total * 7 / 2;
    });
  }
  if (name == "loops") {
    return time_steps<length / 4>(
        [](unsigned total, int k, Index i, const auto& in, auto&, int stride) {
          for (int j = 0; j < stride; ++j) total = (total * 3) + in[i + j + k];
          return total;
        });
  }
  if (name == "arrays") {
    return time_steps<length / 4>([](unsigned total, int k, Index i, const auto&, auto&, int) {
      std::array<unsigned, 8> table{};
      for (unsigned j = 0; j < table.size(); ++j) table[j] = (total * j) + k;
      return table[(total + i) % table.size()];
    });
  }
  if (name == "two-dimensional") return time_column<length>();
  if (name == "barriers") return time_barriers<length / 8>();
  return name == "copy" && time_copy();
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 3) return 2;
  const bool is_long = std::string_view(arguments[2]) == "long";
  const bool right = is_long ? time_kernel<800>(arguments[1]) : time_kernel<80>(arguments[1]);
  return right ? 0 : 1;
}
