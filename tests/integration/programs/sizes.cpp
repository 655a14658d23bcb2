// sizes <work> <step>...: a step is a size to do the work for, "finish" or "fork". For a size it
// checks the results against the host's, and prints a hash of their bits and how its launches got
// their variants.

#include <sys/wait.h>
#include <unistd.h>

#include <cmath>
#include <map>
#include <thread>

#include <ingot/ingot.hpp>

#include "require.hpp"

using namespace ingot;

namespace {

using Floats = std::vector<float>;

constexpr Index rows = 6;

/// A `half` can hold each.
float input(Index i) {
  return static_cast<float>((i * 37 % 1021) + 1) / static_cast<float>(1024 << (i % 5));
}

template <class T = float>
Array<T, 2> inputs(Index height, Index width) {
  std::vector<T> values(height * width);
  for (Index i = 0; i < height * width; ++i) values[i] = static_cast<T>(input(i));
  return to_device(values).reshape(height, width);
}

Floats checked(Floats values, const auto& expected, double tolerance = 1e-5) {
  if (std::getenv("UNCHECKED") != nullptr) return values;  // Where kernels do not run.
  for (Index i = 0; i < std::ssize(values); i += 1 + (std::ssize(values) / 2000)) {
    REQUIRE(std::abs(values[i] - expected(i)) <= tolerance * std::fmax(1, std::abs(expected(i))));
  }
  return values;
}

Floats expression(Index n) {
  const auto x = inputs(rows, n);
  return checked(eval(exp(x - maximum(x, 1).expand_dims(1))).to_vector(), [&](Index i) {
    float most = 0;
    for (Index k = 0; k < n; ++k) most = std::fmax(most, input((i / n * n) + k));
    return std::exp(input(i) - most);
  });
}

/// The size is specialised, and sometimes equals another extent.
Floats loop_with(Index n, const Launch& config) {
  const auto x = inputs(rows, n);
  const Array<float, 2> y(rows, n);
  const auto last = specialize(n - 1);
  parallel_for(config, y.extents(),
               [=](Index i, Index j) { y(i, j) = (x(i, j) * x(i, last)) + 1; });
  return checked(y.to_vector(),
                 [&](Index i) { return (input(i) * input((i / n * n) + n - 1)) + 1; });
}

Floats loop(Index n) { return loop_with(n, {}); }
Floats fastmath(Index n) { return loop_with(n, {.options = {.fastmath = true}}); }

/// Once the size is compiled in, the product is rounded before it is added.
Floats constant_product(Index n) {
  const auto x = inputs(1, n);
  const auto factor = specialize(static_cast<float>(n) / 7);
  parallel_for(n, [=](Index i) { x(0, i) += *factor * *factor; });
  return checked(x.to_vector(), [&](Index i) { return input(i) + (*factor * *factor); });
}

/// Once the size is compiled in, all threads take the sine of one number.
Floats chosen_sine(Index n) {
  const auto x = inputs(1, 200);
  const auto size = specialize(n);
  for (Index k = 0; k < x.size(); ++k) {
    const float angle = static_cast<float>(k) / 17;
    parallel_for(1, [=](Index i) { x(0, i + k) = std::sin(size > 0 ? angle : x(0, i)); });
  }
  return checked(x.to_vector(), [](Index k) { return std::sin(static_cast<float>(k) / 17); });
}

/// So they do once the size of a group is.
Floats group_sine(Index n) {
  const auto x = inputs(200, n);
  for (Index k = 0; k < x.extent(0); ++k) {
    launch({.threads = n}, [=] {
      x(k, thread_position_in_grid().x) =
          std::sin(static_cast<float>(k) / static_cast<float>(threads_per_threadgroup().x));
    });
  }
  return checked(x.to_vector(), [&](Index i) {
    const Index k = i / n;
    return std::sin(static_cast<float>(k) / static_cast<float>(n));
  });
}

Floats recorded(Index n) {
  const auto x = inputs(1, n);
  const auto step = specialize(static_cast<float>(n));
  const auto add = [&] { parallel_for(n, [=](Index i) { x(0, i) += step; }); };
  // The first size is launched, which has a general variant built.
  static bool is_first = true;
  std::exchange(is_first, false) ? add() : CommandBuffer().encode(add).commit().wait();
  return checked(x.to_vector(), [&](Index i) { return input(i) + step; });
}

template <class T>
Floats product(Index n) {
  constexpr Index depth = 40;
  const Array<float, 2> c(n, n);
  matmul(c, inputs<T>(n, depth), inputs<T>(depth, n), {.alpha = 0.3});
  return checked(c.to_vector(), [&](Index i) {
    double sum = 0;
    for (Index k = 0; k < depth; ++k) sum += input((i / n * depth) + k) * input((k * n) + (i % n));
    return 0.3 * sum;
  });
}

Floats kernel_object(Index n) {
  const auto x = inputs(1, n);
  const auto kernel =
      compile({}, [](View<float, 2> a) { a(0, thread_position_in_grid().x) *= 2; }, x);
  kernel({.threads = n}, x);
  return checked(x.to_vector(), [](Index i) { return 2 * input(i); });
}

Floats threads(Index n) {
  Floats results[4];
  {
    std::jthread all[4];
    for (Index t = 0; t < 4; ++t) {
      all[t] = std::jthread([&, t] {
        for (Index round = 0; round < 20; ++round) results[t] = loop(n + ((t + round) % 4));
      });
    }
  }
  return results[0];
}

void fork_a_child() {
  std::fflush(stdout);
  const pid_t child = fork();
  if (child == 0) {
    finish_compiling();
    std::exit(EXIT_SUCCESS);
  }
  int status = -1;
  REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, Floats (*)(Index)> works{{"expression", expression},
                                                       {"loop", loop},
                                                       {"fastmath", fastmath},
                                                       {"float_product", product<float>},
                                                       {"half_product", product<half>},
                                                       {"kernel_object", kernel_object},
                                                       {"chosen_sine", chosen_sine},
                                                       {"group_sine", group_sine},
                                                       {"recorded", recorded},
                                                       {"threads", threads},
                                                       {"constant_product", constant_product}};
  for (const std::string& step : std::vector<std::string>(argv + 2, argv + argc)) {
    if (step == "finish") {
      finish_compiling();
    } else if (step == "fork") {
      fork_a_child();
    } else {
      const CacheCounts before = cache_counts();
      const Floats values = works.at(argv[1])(std::stol(step));
      const std::size_t begun = cache_counts().in_background - before.in_background;
      const char* how = begun > 0 ? "background" : "ready";
      if (cache_counts().compiled - before.compiled > begun) how = "waited";
      const std::string_view bits(reinterpret_cast<const char*>(values.data()), 4 * values.size());
      std::printf("%s %zx\n", how, std::hash<std::string_view>()(bits));
    }
  }
}
