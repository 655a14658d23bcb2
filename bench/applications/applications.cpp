// The applications in examples/, through their own headers.

#include <omp.h>

#include <cstring>
#include <utility>

#include "applications/peers.hpp"
#include "cavity/lattice.hpp"
#include "harness/bench.hpp"
#include "path_tracer/film.hpp"
#include "poisson/problem.hpp"

namespace ingot::bench {
namespace {

struct Picture {
  static constexpr int paths = 16;

  int width = on_gpu() ? 1920 : 480;
  int height = width / 2;
  std::vector<scene::Ball> balls = scene::still_life();
  Array<scene::Ball> device_balls = to_device(balls);
  scene::Scene on_host{scene::still_life_camera(width, height), balls};
  scene::Scene on_device{on_host.camera, {device_balls.data(), balls.size()}};
  Film film{height, width};

  /// Each compiler fuses its own multiplies and adds, which sends a few paths another way.
  [[nodiscard]] bool matches_host() const {
    const std::vector<scene::Vector> found = film.to_vector();
    int compared = 0;
    int close = 0;
    for (int i = 0; i < width * height; i += 101, ++compared) {
      const scene::Vector light = scene::trace_pixel(on_host, i / width, i % width, 0, paths);
      close += dot(found[i] - light, found[i] - light) <= 1e-6f * dot(light, light);
    }
    return close > 0.98 * compared;
  }

  void measure(const Peer& peer) const {
    compare({.name = "path tracer",
             .work = items(film.size() * paths),
             .run = [&] { expose(film, on_device, 0, paths); },
             .peers = {peer},
             .reset = [&] { film.fill({}); },
             .check = [&] { return matches_host(); }});
  }
};

BENCH_CPU(path_tracer) {
  const Picture p;
  const auto with_openmp = [&, film = p.film.data()] {
#pragma omp parallel for schedule(dynamic, 64)
    for (int i = 0; i < p.width * p.height; ++i) {
      film[i] =
          film[i] + scene::trace_pixel(p.on_host, i / p.width, i % p.width, 0, Picture::paths);
    }
  };
  p.measure({"OpenMP", 0.95, with_openmp});
}

BENCH_GPU(path_tracer) {
  const Picture p;
  p.measure({"nvcc, annotated", 0.95, [&] {
               nvcc::expose(p.film.data(), p.width, p.height, &p.on_device, 0, Picture::paths);
             }});
}

/// After two steps from rest only the three top rows move, and away from the corners each as one.
bool has_started_to_move(const cavity::Lattice& lattice) {
  const Array<float, 2> u = lattice.velocities().select(0, 0);
  const Index cells = u.extent(0);
  const Array<float, 2> top = u.slice(cells - 3, cells).slice(1, 4, cells - 4);
  const Array<float> column = top.select(1, 0);
  const std::vector<float> speeds = column.to_vector();
  return speeds[0] > 0 && speeds[2] > 0.1f && maximum(abs(top - column.expand_dims(1))) < 1e-5f &&
         maximum(abs(u.slice(0, cells - 3))) < 1e-5f;
}

/// A step reads and writes each population once, and so does the peer's copy.
void measure_cavity(Index side, const char* peer,
                    void (*copy_bytes)(void*, const void*, std::size_t)) {
  const cavity::Lattice lattice(side, 1000);
  const Index count = (side - 2) * (side - 2) * cavity::populations;
  const Array<float> from = noise_array(count, 1);
  const Array<float> to = similar(from);
  const auto copy_twice = [&] {
    for (int i = 0; i < 2; ++i) copy_bytes(to.data(), from.data(), count * sizeof(float));
  };
  compare({.name = "lattice-Boltzmann cavity",
           .work = bytes(4 * count * sizeof(float)),
           .run = [&] { lattice.step_twice(); },
           .peers = {{peer, 0.85, copy_twice, [&] { return all(to == from); }}},
           .reset =
               [&] {
                 lattice.reset();
                 spoil(to);
               },
           .check = [&] { return has_started_to_move(lattice); }});
}

BENCH_CPU(cavity) {
  measure_cavity(4000, "memcpy on all cores", [](void* to, const void* from, std::size_t size) {
#pragma omp parallel
    {
      const std::size_t first = size * omp_get_thread_num() / omp_get_num_threads();
      const std::size_t last = size * (omp_get_thread_num() + 1) / omp_get_num_threads();
      std::memcpy(static_cast<char*>(to) + first, static_cast<const char*>(from) + first,
                  last - first);
    }
  });
}

BENCH_GPU(cavity) { measure_cavity(8000, "cudaMemcpy", nvcc::copy); }

/// The same steps in plain loops.
std::vector<double> solve_on_host(const poisson::SparseMatrix& a, std::vector<double> residual,
                                  int steps) {
  const std::vector<int> starts = a.starts.to_vector();
  const std::vector<int> columns = a.columns.to_vector();
  const std::vector<double> values = a.values.to_vector();
  const std::size_t rows = residual.size();
  std::vector<double> x(rows);
  std::vector<double> image(rows);
  std::vector<double> direction(rows);
  for (double before = 1; steps > 0; --steps) {
    double square = 0;
    double curvature = 0;
#pragma omp parallel for reduction(+ : square)
    for (std::size_t i = 0; i < rows; ++i) square += residual[i] * residual[i];
    const double turn = square / std::exchange(before, square);
#pragma omp parallel for
    for (std::size_t i = 0; i < rows; ++i) direction[i] = residual[i] + turn * direction[i];
#pragma omp parallel for reduction(+ : curvature)
    for (std::size_t i = 0; i < rows; ++i) {
      image[i] = 0;
      for (int k = starts[i]; k < starts[i + 1]; ++k) image[i] += values[k] * direction[columns[k]];
      curvature += direction[i] * image[i];
    }
#pragma omp parallel for
    for (std::size_t i = 0; i < rows; ++i) {
      x[i] += square / curvature * direction[i];
      residual[i] -= square / curvature * image[i];
    }
  }
  return x;
}

BENCH_GPU(conjugate_gradients) {
  constexpr int steps = 20;
  for (const int side : {512, 4096}) {
    const poisson::Problem problem{side};
    const poisson::SparseMatrix a = problem.matrix();
    const Array<double> b = problem.right_hand_side();
    const Array<double> expected = to_device(solve_on_host(a, b.to_vector(), steps));
    nvcc::ConjugateGradients peer(side * side, static_cast<int>(a.values.size()), a.starts.data(),
                                  a.columns.data(), a.values.data());
    Array<double> x = similar(b);
    const auto solve = [&] {
      poisson::ConjugateGradients solver(a, b);
      for (int step = 0; step < steps; ++step) solver.step();
      x = solver.solution();
    };
    compare(
        {.name = "conjugate gradients, " + std::to_string(side) + "^2",
         .work = items(b.size() * steps),
         .run = solve,
         .peers = {{"cuSPARSE and cuBLAS", 0.9, [&] { peer.solve(x.data(), b.data(), steps); }}},
         .reset = [&] { spoil(x); },
         .check = [&] { return maximum(abs(x - expected)) < 1e-6 * maximum(abs(expected)); }});
  }
}

}  // namespace
}  // namespace ingot::bench
