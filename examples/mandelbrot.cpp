// Draws the Mandelbrot set with std::complex.

#include <chrono>
#include <complex>
#include <cstdint>
#include <cstdio>
#include <stdexcept>

#include <ingot/ingot.hpp>

#include "support/console.hpp"
#include "support/picture.hpp"

using ingot::Index;
using support::Pixel;

namespace {

constexpr Index width = 1920;
constexpr Index height = 1280;
constexpr int most_steps = 500;

int steps_to_escape(std::complex<float> c) {
  std::complex<float> z;
  int steps = 0;
  for (; steps < most_steps && std::norm(z) <= 4; ++steps) z = z * z + c;
  return steps;
}

/// An ordinary function: the device and the host both call it.
Pixel shade(Index row, Index column) {
  constexpr float step = 3.3f / width;
  const std::complex<float> c(static_cast<float>(column) * step - 2.3f,
                              1.1f - static_cast<float>(row) * step);
  const float t = std::sqrt(static_cast<float>(steps_to_escape(c)) / most_steps);
  const float u = 1 - t;
  const auto channel = [](float level) { return static_cast<std::uint8_t>(255 * level); };
  return {channel(9 * u * t * t * t), channel(15 * u * u * t * t), channel(8.5f * u * u * u * t)};
}

/// Returns the milliseconds that it took.
double draw(const ingot::Array<Pixel, 2>& image) {
  const auto start = std::chrono::steady_clock::now();
  ingot::parallel_for({height, width},
                      [=](Index row, Index column) { image(row, column) = shade(row, column); });
  ingot::synchronize();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

void compare_with_host(const std::vector<Pixel>& pixels) {
  for (Index i = 0; i < height * width; i += 101) {
    if (pixels[i] != shade(i / width, i % width)) {
      throw std::runtime_error("the device and the host disagree on pixel " + std::to_string(i));
    }
  }
}

/// FNV-1a, to compare the pictures of two devices.
std::uint32_t checksum(const std::vector<Pixel>& pixels) {
  std::uint32_t hash = 2166136261;
  for (const Pixel& pixel : pixels) {
    for (const std::uint8_t byte : {pixel.red, pixel.green, pixel.blue}) {
      hash = (hash ^ byte) * 16777619;
    }
  }
  return hash;
}

}  // namespace

int main(int argc, char** argv) try {
  const support::Arguments arguments(argc, argv, 1, "example_mandelbrot [picture.png]");
  const std::string path = arguments.output(0, "mandelbrot.png");
  const ingot::Array<Pixel, 2> image(height, width);
  const double first = draw(image);
  const double again = draw(image);

  const std::vector<Pixel> pixels = image.to_vector();
  compare_with_host(pixels);
  support::save_png(path, image);
  std::printf("device   %s (%s)\n", image.device().id().c_str(), image.device().name().c_str());
  std::printf("time     %.2f ms; the first launch, which compiles, %.1f ms\n", again, first);
  std::printf("picture  %s, %ld x %ld, checksum %08x\n", path.c_str(), width, height,
              checksum(pixels));
} catch (const std::exception& error) {
  std::fprintf(stderr, "mandelbrot: %s\n", error.what());
  return 1;
}
