#include <array>

#include "scene.hpp"

namespace scene {

std::vector<Ball> still_life() {
  std::vector<Ball> balls{
      {{0, 1, 0}, 1, {Finish::metal, {0.95f, 0.72f, 0.3f}, 0.03f}},
      {{-2.1f, 0.8f, 0.5f}, 0.8f, {Finish::glass, {0.97f, 1, 0.99f}}},
      {{2.05f, 0.8f, 0.4f}, 0.8f, {Finish::matte, {0.72f, 0.1f, 0.08f}}},
      {{-7, 10, 7}, 4, {Finish::lamp, {7, 6.3f, 5.2f}}},
  };
  const std::array<Material, 5> marbles{{
      {Finish::matte, {0.06f, 0.3f, 0.62f}},
      {Finish::metal, {0.85f, 0.86f, 0.9f}, 0},
      {Finish::matte, {0.1f, 0.5f, 0.3f}},
      {Finish::glass, {1, 1, 1}},
      {Finish::metal, {0.9f, 0.48f, 0.32f}, 0.25f},
  }};
  // A sunflower's spiral, around the three large balls.
  for (int i = 0; i < 44; ++i) {
    const float angle = 2.39996f * static_cast<float>(i);
    const float distance = std::sqrt(9.5f + 0.6f * static_cast<float>(i));
    const float radius = 0.18f + 0.05f * static_cast<float>(i % 3);
    balls.push_back({{distance * std::cos(angle), radius, distance * std::sin(angle)},
                     radius,
                     marbles[i % marbles.size()]});
  }
  return balls;
}

Camera still_life_camera(int width, int height) {
  const Vector eye{1.2f, 2.1f, 9.5f};
  const Vector ahead = unit(Vector{0, 0.5f, 0} - eye);
  const Vector right = unit(cross(ahead, {0, 1, 0}));
  const float pixel = 0.84f / static_cast<float>(width);
  const Vector across = pixel * right;
  const Vector down = pixel * cross(ahead, right);
  const Vector half =
      0.5f * (static_cast<float>(width) * across + static_cast<float>(height) * down);
  return {eye, ahead - half, across, down};
}

}  // namespace scene
