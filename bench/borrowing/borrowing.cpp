// Loops over the host's vectors, against the same loops over arrays, and against CUDA that copies.

#include "borrowing/peers.hpp"
#include "harness/bench.hpp"

namespace ingot::bench {
namespace {

constexpr float factor = 3;

std::string named(const char* what, int bits) { return what + (", 2^" + std::to_string(bits)); }

/// Runs a loop on its vectors, and on arrays with the same elements.
template <class Loop>
void against_arrays(Loop& loop, const std::string& name, double target, auto with_host) {
  const Array<float> out = to_device(loop.out);
  std::vector<Peer> peers{
      {"Arrays", target, loop.on_arrays(out, [](const auto& values) { return to_device(values); }),
       [&] { return loop.is_right(out.to_vector()); }}};
  compare({.name = name,
           .run = [&] { loop.run(); },
           .peers = peers,
           .reset =
               [&] {
                 spoil(out);
                 with_host([&] { std::ranges::fill(loop.out, NAN); });
               },
           .check =
               [&] {
                 bool right = false;
                 with_host([&] { right = loop.is_right(loop.out); });
                 return right;
               }});
}

struct Triad {
  static constexpr const char* name = "Triad";
  std::vector<float> x;
  std::vector<float> y;
  std::vector<float> out;

  explicit Triad(Index n) : x(random_floats(n, 1, 2, 1)), y(random_floats(n, 1, 2, 2)), out(n) {}

  void run() {
    parallel_for(out.size(), [&](Index i) { out[i] = (factor * x[i]) + y[i]; });
  }
  [[nodiscard]] auto on_arrays(const Array<float>& to, auto place) {
    return [to, x = place(x), y = place(y)] {
      parallel_for(to.size(), [=](Index i) { to[i] = (factor * x[i]) + y[i]; });
    };
  }
  [[maybe_unused]] void in_cuda() { nvcc::triad(out, x, y, factor); }
  [[nodiscard]] bool is_right(const std::vector<float>& found) const {
    return all_close(found, [&](Index i) { return (factor * x[i]) + y[i]; }, 1e-6);
  }
};

/// One step of a heat solver on a square.
struct Stencil {
  static constexpr const char* name = "Stencil";
  Index side;
  std::vector<float> in;
  std::vector<float> out;

  explicit Stencil(Index n)
      : side(static_cast<Index>(sqrt(static_cast<double>(n)))),
        in(random_floats(side * side, 1, 2, 3)),
        out(in.size()) {}

  static float mean(const auto& in, Index side, Index row, Index column) {
    const Index i = (row * side) + column;
    if (row == 0 || column == 0 || row == side - 1 || column == side - 1) return in[i];
    return 0.25f * (in[i - 1] + in[i + 1] + in[i - side] + in[i + side]);
  }
  void run() {
    parallel_for({side, side}, [&](Index row, Index column) {
      out[(row * side) + column] = mean(in, side, row, column);
    });
  }
  [[nodiscard]] auto on_arrays(const Array<float>& to, auto place) {
    return [to, in = place(in), side = side] {
      parallel_for({side, side}, [=](Index row, Index column) {
        to[(row * side) + column] = mean(in, side, row, column);
      });
    };
  }
  [[nodiscard]] bool is_right(const std::vector<float>& found) const {
    return all_close(found, [&](Index i) { return mean(in, side, i / side, i % side); }, 1e-6);
  }
};

/// The mean of each cell's 4 to 11 neighbours. With arrays, the rows lie end to end.
struct Graph {
  static constexpr const char* name = "Nested rows";
  std::vector<std::vector<int>> neighbours;
  std::vector<float> heat;
  std::vector<float> out;

  explicit Graph(Index n) : neighbours(n), heat(random_floats(n, 1, 2, 4)), out(n) {
    for (Index i = 0; i < n; ++i) {
      const auto count = static_cast<Index>(noise(i, 5) * 8) - 4;
      for (Index k = 0; k < count; ++k)
        neighbours[i].push_back(static_cast<int>((i + (k * k * 37)) % n));
    }
  }

  [[nodiscard]] float mean(Index i) const {
    float total = 0;
    for (const int j : neighbours[i]) total += heat[j];
    return total / static_cast<float>(neighbours[i].size());
  }
  void run() {
    parallel_for(out.size(), [&](Index i) { out[i] = mean(i); });
  }
  void join_rows(std::vector<int>& first, std::vector<int>& all) const {
    const Index count = std::ssize(neighbours);
    first.resize(count + 1);
    for (Index i = 0; i < count; ++i)
      first[i + 1] = first[i] + static_cast<int>(neighbours[i].size());
    all.resize(first[count]);
#pragma omp parallel for if (count > 10000)
    for (Index i = 0; i < count; ++i) std::ranges::copy(neighbours[i], all.begin() + first[i]);
  }
  [[nodiscard]] auto on_arrays(const Array<float>& to, auto place) {
    std::vector<int> first;
    std::vector<int> all;
    join_rows(first, all);
    return [to, heat = place(heat), starts = to_device(first), columns = to_device(all)] {
      parallel_for(to.size(), [=](Index i) {
        float total = 0;
        for (int k = starts[i]; k < starts[i + 1]; ++k) total += heat[columns[k]];
        to[i] = total / static_cast<float>(starts[i + 1] - starts[i]);
      });
    };
  }
  [[maybe_unused]] void in_cuda() {
    static std::vector<int> first;
    static std::vector<int> all;
    join_rows(first, all);
    nvcc::smooth(out, heat, first, all);
  }
  [[nodiscard]] bool is_right(const std::vector<float>& found) const {
    return all_close(found, [&](Index i) { return mean(i); }, 1e-6);
  }
};

template <class Loop>
void in_place(int bits, double target) {
  Loop loop(Index{1} << bits);
  against_arrays(loop, named(Loop::name, bits), target, [](auto work) { work(); });
}

/// Large arrays have huge pages, and vectors do not. Here both sides have the same kind of memory.
template <class Loop>
void against_wrapped(int bits) {
  Loop loop(Index{1} << bits);
  Loop twin(Index{1} << bits);
  const auto wrapped = twin.on_arrays(wrap(twin.out), [](auto& values) { return wrap(values); });
  compare({.name = named(Loop::name, bits),
           .run = [&] { loop.run(); },
           .peers = {{"Wrapped vectors", 0.97, wrapped, [&] { return twin.is_right(twin.out); }}},
           .reset =
               [&] {
                 for (Loop* each : {&loop, &twin}) std::ranges::fill(each->out, NAN);
               },
           .check = [&] { return loop.is_right(loop.out); }});
}

template <class Loop>
void resident(int bits, double target) {
  Loop loop(Index{1} << bits);
  ResidentScope kept(loop);
  against_arrays(loop, named(Loop::name, bits) + ", resident", target,
                 [&](auto work) { kept.on_host(work); });
}

template <class Loop>
void copied(int bits) {
  Loop loop(Index{1} << bits);
  compare({.name = named(Loop::name, bits) + ", copied",
           .run = [&] { loop.run(); },
           .peers = {{"CUDA", 1, [&] { loop.in_cuda(); }}},
           .reset = [&] { std::ranges::fill(loop.out, NAN); },
           .check = [&] { return loop.is_right(loop.out); }});
}

// Rows that lie end to end are another data structure, with fewer bytes, so those have no target.
BENCH_CPU(borrowing) {
  for (const int bits : {18, 24}) {
    in_place<Triad>(bits, 0.97);
    in_place<Stencil>(bits, 0.97);
  }
  against_wrapped<Triad>(24);
  against_wrapped<Stencil>(24);
  in_place<Graph>(20, no_target);
}

BENCH_GPU(borrowing) {
  for (const int bits : {14, 20, 26}) copied<Triad>(bits);
  for (const int bits : {14, 20}) copied<Graph>(bits);
  for (const int bits : {20, 26}) {
    resident<Triad>(bits, 0.95);
    resident<Stencil>(bits, 0.95);
  }
  resident<Graph>(20, no_target);
}

}  // namespace
}  // namespace ingot::bench
