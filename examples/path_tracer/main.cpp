// Runs a path tracer that was written with no thought of kernels, and checks the picture against
// the same functions on the host.

#include <cstdio>

#include "film.hpp"
#include "support/console.hpp"
#include "support/picture.hpp"

using ingot::Index;

namespace {

/// Calls `trace(first, count)` until there have been `paths`. A large film takes few at a time, so
/// that progress shows.
void in_batches(const Film& film, int paths, auto trace) {
  const auto paths_per_launch = static_cast<int>(std::clamp<Index>(8'000'000 / film.size(), 1, 16));
  for (int first = 0; first < paths; first += paths_per_launch) {
    trace(first, std::min(paths_per_launch, paths - first));
  }
}

/// Traces evenly spread pixels again, as many as a quarter of a million paths allow.
int compare_with_host(const Film& film, const scene::Scene& scene, int paths) {
  const std::vector<scene::Vector> found = film.to_vector();
  const Index step = (film.size() * paths / 250'000) | 1;
  int compared = 0;
  for (Index i = 0; i < film.size(); i += step, ++compared) {
    const auto row = static_cast<int>(i / film.extent(1));
    const auto column = static_cast<int>(i % film.extent(1));
    scene::Vector light;
    in_batches(film, paths, [&](int first, int count) {
      light = light + scene::trace_pixel(scene, row, column, first, count);
    });
    if (light != found[i]) {
      throw std::runtime_error("the device and the host disagree on pixel " + std::to_string(i));
    }
  }
  return compared;
}

}  // namespace

int main(int argc, char** argv) try {
  const support::Arguments arguments(argc, argv, 3,
                                     "example_path_tracer [width [paths [picture.png]]]");
  const int width = arguments.number(0, 960, 2, 16'384);
  const int paths = arguments.number(1, 128, 1, 1'000'000);
  const std::string path = arguments.output(2, "path_tracer.png");
  const int height = width / 2;

  const scene::Camera camera = scene::still_life_camera(width, height);
  const std::vector<scene::Ball> balls = scene::still_life();
  const auto device_balls = ingot::to_device(balls);
  const scene::Scene on_device{camera, {device_balls.data(), balls.size()}};

  const Film film = ingot::zeros<scene::Vector>(height, width);
  support::Progress progress;
  in_batches(film, paths, [&](int first, int count) {
    expose(film, on_device, first, count);
    ingot::synchronize();
    if (progress.due()) std::fprintf(stderr, "%d of %d paths a pixel\n", first + count, paths);
  });
  std::printf("device   %s (%s)\n", film.device().id().c_str(), film.device().name().c_str());
  std::printf("time     %.2f s for %d paths a pixel\n", progress.seconds(), paths);

  const auto develop = [](scene::Vector mean) { return support::to_pixel(mean.x, mean.y, mean.z); };
  support::save_png(path, ingot::map(develop, (1.0f / static_cast<float>(paths)) * film));
  std::printf("picture  %s, %d x %d\n", path.c_str(), width, height);
  std::printf("check    %d pixels equal the host's, bit for bit\n",
              compare_with_host(film, {camera, balls}, paths));
} catch (const std::exception& error) {
  std::fprintf(stderr, "path_tracer: %s\n", error.what());
  return 1;
}
