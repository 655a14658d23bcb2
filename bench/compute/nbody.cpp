// The acceleration of every body from all the others, at 20 operations a pair.

#include "compute/peers.hpp"
#include "harness/bench.hpp"

namespace ingot::bench {
namespace {

void attract(Body& sum, const Body& self, const Body& other) {
  const float dx = other.x - self.x;
  const float dy = other.y - self.y;
  const float dz = other.z - self.z;
  const float inverse = 1.0f / sqrt(dx * dx + dy * dy + dz * dz + softening);
  const float pull = other.mass * inverse * inverse * inverse;
  sum.x += dx * pull;
  sum.y += dy * pull;
  sum.z += dz * pull;
}

void nbody(View<Body> accelerations, View<const Body> bodies) {
  const Index i = thread_position_in_grid().x;
  if (i >= bodies.size()) return;
  const Body self = bodies[i];
  Body sum{};
  for (Index j = 0; j < bodies.size(); ++j) attract(sum, self, bodies[j]);
  accelerations[i] = sum;
}

void nbody_tiled(View<Body> accelerations, View<const Body> bodies) {
  const auto tile = threadgroup_array<Body, nbody_threads>();
  const Index i = thread_position_in_grid().x;
  const Index own = thread_position_in_threadgroup().x;
  const Body self = bodies[i];
  Body sum{};
  for (Index first = 0; first < bodies.size(); first += nbody_threads) {
    tile[own] = bodies[first + own];
    threadgroup_barrier(mem_flags::threadgroup);
    for (int j = 0; j < nbody_threads; ++j) attract(sum, self, tile[j]);
    threadgroup_barrier(mem_flags::threadgroup);
  }
  accelerations[i] = sum;
}

std::vector<Body> random_bodies(int count) {
  const std::vector<float> v = random_floats(4 * count, 0, 1, 3);
  std::vector<Body> bodies;
  for (std::size_t i = 0; i < v.size(); i += 4) {
    bodies.push_back({v[i], v[i + 1], v[i + 2], v[i + 3] / static_cast<float>(count)});
  }
  return bodies;
}

struct System {
  int count = on_gpu() ? 1 << 17 : 1 << 13;
  std::vector<Body> host = random_bodies(count);
  Array<Body> bodies = to_device(host);
  Array<Body> accelerations = similar(bodies);

  /// Whether `found` is the acceleration of `self`, as a sum in double precision gives it.
  [[nodiscard]] bool is_right(const Body& self, const Body& found) const {
    std::array<double, 3> sum{};
    for (const Body& other : host) {
      const std::array<double, 3> d{other.x - self.x, other.y - self.y, other.z - self.z};
      const double squared = d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + softening;
      for (int k = 0; k < 3; ++k) sum[k] += d[k] * other.mass / (squared * sqrt(squared));
    }
    return all_close(std::vector{found.x, found.y, found.z}, [&](Index k) { return sum[k]; }, 1e-3);
  }

  /// All were written, and a sample is right.
  [[nodiscard]] bool check() const {
    const std::vector<Body> found = accelerations.to_vector();
    for (int i = 0; i < count; ++i) {
      if (isnan(found[i].x)) return false;
      if (i % (count / 64 + 1) == 0 && !is_right(host[i], found[i])) return false;
    }
    return true;
  }

  template <auto kernel>
  void measure(const char* name, const Peer& peer) const {
    const auto run = [&](Launch config) {
      config.groups = count / nbody_threads;
      config.threads = nbody_threads;
      launch<kernel>(config, accelerations, bodies);
    };
    compare({.name = name,
             .work = flops(20.0 * count * count),
             .launch = run,
             .peers = {peer},
             .reset = [&] { accelerations.fill({NAN, NAN, NAN, 0}); },
             .check = [&] { return check(); }});
  }
};

/// Takes one array per coordinate, as a CPU programmer would, so that the inner loop is vectorised
/// with plain loads.
void nbody_openmp(Body* accelerations, const std::array<std::vector<float>, 4>& columns) {
  const float* x = columns[0].data();
  const float* y = columns[1].data();
  const float* z = columns[2].data();
  const float* mass = columns[3].data();
  const std::size_t count = columns[0].size();
#pragma omp parallel for schedule(static)
  for (std::size_t i = 0; i < count; ++i) {
    float ax = 0;
    float ay = 0;
    float az = 0;
#pragma omp simd reduction(+ : ax, ay, az)
    for (std::size_t j = 0; j < count; ++j) {
      const float dx = x[j] - x[i];
      const float dy = y[j] - y[i];
      const float dz = z[j] - z[i];
      const float inverse = 1.0f / sqrt(dx * dx + dy * dy + dz * dz + softening);
      const float pull = mass[j] * inverse * inverse * inverse;
      ax += dx * pull;
      ay += dy * pull;
      az += dz * pull;
    }
    accelerations[i] = {ax, ay, az, 0};
  }
}

BENCH_CPU(nbody) {
  const System s;
  std::array<std::vector<float>, 4> columns;
  for (const Body& body : s.host) {
    columns[0].push_back(body.x);
    columns[1].push_back(body.y);
    columns[2].push_back(body.z);
    columns[3].push_back(body.mass);
  }
  const Peer openmp{"OpenMP", 0.95, [&] { nbody_openmp(s.accelerations.data(), columns); }};
  s.measure<nbody>("n-body", openmp);
  s.measure<nbody_tiled>("n-body, tiled", openmp);
}

BENCH_GPU(nbody) {
  const System s;
  Body* out = s.accelerations.data();
  const Body* in = s.bodies.data();
  s.measure<nbody>("n-body", {"nvcc", 0.95, [&] { nvcc::nbody(out, in, s.count); }});
  s.measure<nbody_tiled>("n-body, tiled",
                         {"nvcc", 0.95, [&] { nvcc::nbody_tiled(out, in, s.count); }});
}

}  // namespace
}  // namespace ingot::bench
