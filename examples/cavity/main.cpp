// Runs the flow in a cavity until it is steady, draws its streamlines, and checks its velocities
// against published ones.

#include <cstdio>
#include <optional>

#include "ghia.hpp"
#include "lattice.hpp"
#include "support/console.hpp"
#include "support/picture.hpp"

using namespace ingot;

namespace {

/// In a crossing, which is the time that the lid takes to slide its own length.
constexpr float steady_change = 1e-4f;
constexpr int most_crossings = 500;

std::runtime_error too_coarse(const std::string& symptom) {
  return std::runtime_error(symptom + ": give it 128 cells or more");
}

void report(Index steps, std::optional<float> change) {
  if (change) {
    std::fprintf(stderr, "step %ld: velocities still change by %.1e, and must reach %.0e\n", steps,
                 *change, steady_change);
  } else {
    std::fprintf(stderr, "step %ld: the lid is on its first crossing\n", steps);
  }
}

/// Returns the velocities.
Array<float, 3> run_until_steady(const cavity::Lattice& lattice) {
  Array<float, 3> velocities = lattice.velocities();
  const Index cells = velocities.extent(1);
  const auto pairs = static_cast<Index>(static_cast<float>(cells) / cavity::lid_speed / 2);
  // A large lattice crosses in several stretches, so that progress shows.
  const Index stretches = std::min(ceil_div(pairs * cells * cells, 100'000'000), pairs);
  const Index pairs_in_stretch = ceil_div(pairs, stretches);
  CommandBuffer stretch;
  stretch.encode([&] {
    for (Index pair = 0; pair < pairs_in_stretch; ++pair) lattice.step_twice();
  });

  support::Progress progress;
  Index steps = 0;
  std::optional<float> change;
  for (int crossings = 0; crossings < most_crossings; ++crossings) {
    for (Index done = 0; done < pairs; done += pairs_in_stretch) {
      stretch.commit();
      synchronize();
      steps += 2 * pairs_in_stretch;
      if (progress.due()) report(steps, change);
    }
    const Array<float, 3> before = std::exchange(velocities, lattice.velocities());
    change = maximum(abs(velocities - before));
    if (!(*change < 2)) throw too_coarse("the lattice is unstable");
    if (*change < steady_change) {
      std::printf("time     %.2f s for %ld steps\n", progress.seconds(), steps);
      return velocities;
    }
  }
  throw too_coarse("the flow did not settle");
}

/// The largest difference from `published` along the middle column of `field`.
float largest_error(const Array<float, 2>& field, const ghia::Line& published, int reynolds) {
  const Index cells = field.extent(0);
  const std::vector<float> line =
      ((field.select(1, (cells - 1) / 2) + field.select(1, cells / 2)) / 2).to_vector();
  float largest = 0;
  for (const ghia::Point& point : published) {
    const float place = static_cast<float>(point.node * cells) / 128 - 0.5f;
    const auto below = static_cast<std::size_t>(place);
    const float found = std::lerp(line.at(below), line.at(below + 1), place - floor(place));
    largest = Maximum{}(largest, abs(found - (reynolds == 100 ? point.at_100 : point.at_1000)));
  }
  return largest;
}

/// Colour shows the speed, and bands the stream function, on a scale that brings out weak eddies.
support::Pixel shade(float speed, float stream) {
  const float band = 0.7f + 0.3f * cos(90 * cbrt(abs(stream)));
  return support::to_pixel(band * 2.2f * speed * sqrt(speed), band * (0.03f + 0.9f * speed),
                           band * 0.3f * (1 - speed));
}

}  // namespace

int main(int argc, char** argv) try {
  const support::Arguments arguments(argc, argv, 3,
                                     "example_cavity [cells [100|1000 [picture.png]]]");
  const int cells = arguments.number(0, 254, 32, 4096);
  const int reynolds = arguments.number(1, 1000, 1, 1'000'000);
  if (reynolds != 100 && reynolds != 1000) {
    throw std::invalid_argument("the Reynolds number must be 100 or 1000, which have tables");
  }
  const std::string path = arguments.output(2, "cavity.png");

  std::printf("device   %s (%s)\n", device().id().c_str(), device().name().c_str());
  const Array<float, 3> velocities =
      run_until_steady(cavity::Lattice(cells + 2, static_cast<float>(reynolds)));
  const Array<float, 2> u = velocities.select(0, 0);
  const Array<float, 2> v = velocities.select(0, 1);

  const auto stream = (inclusive_scan_along(u, 0) - u / 2) / static_cast<float>(cells);
  support::save_png(path, eval(map(shade, hypot(u, v), stream)).flip());
  std::printf("picture  %s\n", path.c_str());

  // The tables come from a grid of 129 x 129 points, and have errors of their own.
  const float allowed = reynolds == 100 ? 0.01f : 0.02f;
  const float error = Maximum{}(largest_error(u, ghia::u, reynolds),
                                largest_error(v.transpose(), ghia::v, reynolds));
  std::printf("check    %.4f from Ghia, Ghia and Shin, where %.2f is allowed\n", error, allowed);
  if (!(error <= allowed)) throw too_coarse("the flow is too far from the tables");
} catch (const std::exception& error) {
  std::fprintf(stderr, "cavity: %s\n", error.what());
  return 1;
}
