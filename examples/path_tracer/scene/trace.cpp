#include <algorithm>
#include <optional>

#include "scene.hpp"

namespace scene {
namespace {

constexpr int most_bounces = 8;
constexpr float nearest = 1e-3f;  ///< Keeps a ray from meeting the surface that it leaves.
constexpr float horizon = 1e3f;
constexpr float glass_index = 1.5f;

struct Ray {
  Vector origin;
  Vector direction;  ///< Of length 1.
};

struct Hit {
  Vector point;
  Vector outward;
  Material material;
};

/// Each path has its own, so its course depends on nothing but its number.
struct Dice {
  std::uint32_t state;
};

std::uint32_t scramble(std::uint32_t bits) {
  bits = (bits ^ (bits >> 16U)) * 0x85ebca6bU;  // The constants are MurmurHash3's.
  bits = (bits ^ (bits >> 13U)) * 0xc2b2ae35U;
  return bits ^ (bits >> 16U);
}

/// In [0, 1).
float roll(Dice& dice) {
  dice.state += 0x9e3779b9U;
  return 0x1p-24f * static_cast<float>(scramble(dice.state) >> 8U);
}

/// Marsaglia's method, which needs no sine.
Vector random_direction(Dice& dice) {
  while (true) {
    const float a = 2 * roll(dice) - 1;
    const float b = 2 * roll(dice) - 1;
    const float square = a * a + b * b;
    if (square >= 1) continue;
    const float scale = 2 * std::sqrt(1 - square);
    return {scale * a, scale * b, 1 - 2 * square};
  }
}

Vector sky(Vector direction) {
  const Vector glow{0.95f, 0.62f, 0.42f};
  const Vector zenith{0.16f, 0.27f, 0.55f};
  return blend(glow, zenith, std::sqrt(std::max(direction.y, 0.0f)));
}

Material floor_at(Vector point) {
  const auto tile = static_cast<int>(std::floor(point.x) + std::floor(point.z));
  return {Finish::matte, tile % 2 == 0 ? Vector{0.62f, 0.6f, 0.58f} : Vector{0.3f, 0.3f, 0.33f}};
}

float distance_to(const Ball& ball, const Ray& ray) {
  const Vector offset = ball.centre - ray.origin;
  const float middle = dot(offset, ray.direction);
  const float square = middle * middle - dot(offset, offset) + ball.radius * ball.radius;
  if (square < 0) return horizon;
  const float half_chord = std::sqrt(square);
  const float distance = middle - half_chord > nearest ? middle - half_chord : middle + half_chord;
  return distance > nearest ? distance : horizon;
}

std::optional<Hit> first_hit(const Scene& scene, const Ray& ray) {
  const float to_floor = -ray.origin.y / ray.direction.y;
  float least = ray.direction.y < 0 && to_floor < horizon ? to_floor : horizon;
  const Ball* struck = nullptr;
  for (const Ball& ball : scene.balls) {
    const float distance = distance_to(ball, ray);
    if (distance >= least) continue;
    least = distance;
    struck = &ball;
  }
  if (least == horizon) return std::nullopt;
  const Vector point = ray.origin + least * ray.direction;
  if (struck == nullptr) return Hit{point, {0, 1, 0}, floor_at(point)};
  return Hit{point, unit(point - struck->centre), struck->material};
}

Vector mirrored(Vector direction, Vector normal) {
  return direction - 2 * dot(direction, normal) * normal;
}

/// Refracts, or reflects with the chance that Schlick's formula gives.
Vector through_glass(Vector direction, Vector outward, Dice& dice) {
  const bool enters = dot(direction, outward) < 0;
  const Vector normal = (enters ? 1.0f : -1.0f) * outward;
  const float ratio = enters ? 1 / glass_index : glass_index;
  const float cosine = -dot(direction, normal);
  const float bent = 1 - ratio * ratio * (1 - cosine * cosine);
  const float slant = 1 - cosine;
  const float reflectance = 0.04f + 0.96f * slant * slant * slant * slant * slant;
  if (bent < 0 || roll(dice) < reflectance) return mirrored(direction, normal);
  return ratio * direction + (ratio * cosine - std::sqrt(bent)) * normal;
}

Vector scattered(Vector direction, const Hit& hit, Dice& dice) {
  if (hit.material.finish == Finish::glass) return through_glass(direction, hit.outward, dice);
  const Vector stray = random_direction(dice);
  // A little short of the normal's length, so that the two never cancel.
  if (hit.material.finish == Finish::matte) return hit.outward + 0.999f * stray;
  return mirrored(direction, hit.outward) + hit.material.roughness * stray;
}

Vector trace(const Scene& scene, Ray ray, Dice dice) {
  Vector filter{1, 1, 1};
  for (int bounce = 0; bounce < most_bounces; ++bounce) {
    const std::optional<Hit> hit = first_hit(scene, ray);
    if (!hit) return filter * sky(ray.direction);
    filter = filter * hit->material.colour;
    if (hit->material.finish == Finish::lamp) return filter;
    ray = {hit->point, unit(scattered(ray.direction, *hit, dice))};
  }
  return {};
}

}  // namespace

Vector trace_pixel(const Scene& scene, int row, int column, int first, int count) {
  const Camera& camera = scene.camera;
  const std::uint32_t seed = scramble(scramble(row + 1) + column);
  Vector light;
  for (int path = first; path < first + count; ++path) {
    Dice dice{scramble(seed + path)};
    const float x = static_cast<float>(column) + roll(dice);
    const float y = static_cast<float>(row) + roll(dice);
    const Ray ray{camera.eye, unit(camera.corner + x * camera.across + y * camera.down)};
    light = light + trace(scene, ray, dice);
  }
  return light;
}

}  // namespace scene
