// Built under many sets of compiler flags. With an argument, the host misuses a function that
// kernels also call, to show that its instrumentation is still there.

#include <algorithm>
#include <array>
#include <cassert>
#include <climits>
#include <complex>
#include <cstring>
#include <iostream>
#include <string_view>

#include <ingot/ingot.hpp>

#include "callee.hpp"
#include "require.hpp"

using namespace ingot;

// Host-only matter that shares the kernels' file.
asm(".pushsection .rodata\nhost_only_label: .long 1\n.popsection");

namespace {

struct Ring {
  const Ring* next;
};
const Ring ring{&ring};

template <class T>
std::array<T, 10> mathematics(T x) {
  const std::complex<T> z(x, 2);
  const std::complex<T> product = z * std::complex<T>(3, x);
  const std::complex<T> quotient = std::complex<T>(1, x) / z;
  float sine = 0;
  float cosine = 0;
  sincosf(static_cast<float>(x), &sine, &cosine);
  return {std::pow(x, T{1.5}),
          static_cast<T>(std::pow(x, 3)),
          static_cast<T>(__builtin_powi(x, static_cast<int>(x) + 2)),
          std::exp(x),
          std::cos(x) + std::sin(x),
          std::sqrt(x) + std::log(x),
          T{sine} - T{cosine},
          product.real(),
          product.imag(),
          quotient.imag()};
}

template <class T>
void check_mathematics() {
  const auto input = [](Index i) { return static_cast<T>(i + 1) / 8; };
  const Array<std::array<T, 10>> results(40);
  parallel_for(results.size(), [=](Index i) { results[i] = mathematics(input(i)); });
  Index i = 0;
  for (const std::array<T, 10>& found : results.to_vector()) {
    const std::array<double, 10> expected = mathematics<double>(input(i++));
    for (std::size_t k = 0; k < found.size(); ++k) {
      const bool single = std::is_same_v<T, float> || k == 6;
      REQUIRE(abs(found[k] - expected[k]) <= (single ? 4e-6 : 1e-14) * (1 + abs(expected[k])));
    }
  }
}

void reverse(View<int> values) {
  const auto shared = threadgroup_array<int, 4>();
  const Index i = thread_position_in_threadgroup().x;
  shared[i] = values[i];
  threadgroup_barrier(mem_flags::threadgroup);
  values[i] = shared[3 - i];
}

void check_integers() {
  const std::array<int, 4> table{10, 20, 30, 40};
  const Array<int> out(4);
  parallel_for(4, [=](Index i) {
    std::array<int, 4> own{};
    std::memcpy(own.data(), table.data(), sizeof(int) * (i + 1));
    out[i] = add_elsewhere(own[i], sum_of_squares(static_cast<int>(i) + 1));
  });
  launch<reverse>({.threads = 4}, out);
  REQUIRE(out.to_vector() == std::vector{54, 35, 21, 10});
}

bool fails_with(FailureKind kind, auto kernel) {
  try {
    parallel_for(5, kernel);
    synchronize();
  } catch (const KernelException& error) {
    return error.kind() == kind;
  }
  return false;
}

void check_failures() {
  const Array<int> out(4);
  REQUIRE(fails_with(FailureKind::bounds, [=](Index i) { out[i] = 1; }));
  REQUIRE(fails_with(FailureKind::assertion, [](Index i) { assert(i < 4); }));
  REQUIRE(fails_with(FailureKind::exception, [](Index i) {
    if (i == 4) throw std::range_error("too far");
  }));
  const std::array<int, 4> table{};
  REQUIRE(fails_with(FailureKind::bounds, [=](Index i) { out[0] = table[i]; }));
#ifdef _GLIBCXX_ASSERTIONS
  REQUIRE(fails_with(FailureKind::assertion, [=](int i) { out[0] = std::clamp(1, i, 3); }));
#endif
}

void add_constant(View<int> out, int constant) { out[0] = add_elsewhere(constant, 1'000'000); }

void check_code() {
  const Array<int> out(1);
  const auto kernel = compile<add_constant>({}, out, specialize(234'567));
  const auto has = [&](Stage stage, const char* text) {
    return kernel.code(stage).find(text) != std::string::npos;
  };
  // The IR is from before the host's inlining, and takes the constant through the other file.
  REQUIRE(has(Stage::extracted, "add_elsewhere"));
  REQUIRE(has(Stage::optimized, "1234567"));
  for (const char* host_only : {"host_only_label", "ios_base", "sum_of_squares"}) {
    REQUIRE(!has(Stage::extracted, host_only));
  }
  for (const char* instrumentation : {"__ubsan", "__asan", "sanitize_", "gcov", "__prof", "ssp"}) {
    REQUIRE(!has(Stage::optimized, instrumentation));
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view misuse = argc > 1 ? argv[1] : "";
  if (misuse == "overflow") {
    std::cout << add_elsewhere(INT_MAX, argc) << ring.next;
  } else if (misuse == "overrun") {
    std::cout << sum_of_squares(argc + 12);
  } else {
    check_mathematics<float>();
    check_mathematics<double>();
    check_failures();
    check_integers();
    check_code();
  }
}
