#pragma once

// A small path tracer: balls on a tiled floor, under an evening sky. It is plain C++.

#include <cstdint>
#include <span>
#include <vector>

#include "vector.hpp"

namespace scene {

enum class Finish : std::uint8_t { matte, metal, glass, lamp };

struct Material {
  Finish finish;
  Vector colour;
  float roughness = 0;  ///< Of a metal.
};

struct Ball {
  Vector centre;
  float radius;
  Material material;
};

struct Camera {
  Vector eye;
  Vector corner;  ///< From the eye to the top left of the picture.
  Vector across;  ///< From there, one pixel to the right.
  Vector down;
};

struct Scene {
  Camera camera;
  std::span<const Ball> balls;
};

/// The light that reaches a pixel along `count` random paths, numbered from `first`, added up.
Vector trace_pixel(const Scene& scene, int row, int column, int first, int count);

/// The balls of the demonstration, and a camera that looks at them.
std::vector<Ball> still_life();
Camera still_life_camera(int width, int height);

}  // namespace scene
