// Estimates pi from random points. Each rank jumps to its own stretch of one Tandem stream, so the
// draws are the same, bit for bit, however many ranks share them.
//
//   mpirun -n 4 example_mpi_monte_carlo

#include <cmath>
#include <cstdio>
#include <numbers>
#include <vector>

#include <ingot/mpi.hpp>

using namespace ingot;

namespace {

constexpr Index points = 1'000'003;
constexpr Index bits_per_point = 2 * 64;
constexpr int stream_seed = 2026;

Index count_inside_circle(const Array<double, 2>& xy) {
  const auto x = xy.select(1, 0);
  const auto y = xy.select(1, 1);
  return count((x * x) + (y * y) < 1.0);
}

bool are_the_hosts_draws(const Array<double, 2>& xy) {
  std::vector<double> expected(2 * points);
  Tandem(stream_seed).fill(expected);
  return xy.to_vector() == expected;
}

}  // namespace

int main() {
  return mpi::run([](const mpi::Communicator& world) {
    const mpi::Grid<1> grid(world, {points});
    const Array<double, 2> xy(grid.extents()[0], 2);
    Tandem stream(stream_seed);
    stream.set_position(grid.first()[0] * bits_per_point);
    stream.fill(xy);

    const Index inside = world.all_reduce(count_inside_circle(xy));
    const Array<double, 2> all = grid.gather(xy);
    if (world.rank() != 0) return 0;

    const double pi = 4.0 * static_cast<double>(inside) / points;
    const bool same = are_the_hosts_draws(all);
    std::printf("%ld of %ld points are inside: pi is about %.5f\n", inside, points, pi);
    std::printf("the draws %s those of one stream on the host\n", same ? "are" : "are not");
    return same && std::abs(pi - std::numbers::pi) < 0.01 ? 0 : 1;
  });
}
