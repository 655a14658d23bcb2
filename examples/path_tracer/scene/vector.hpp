#pragma once

#include <cmath>

namespace scene {

/// A point, a direction or a colour.
struct Vector {
  float x = 0;
  float y = 0;
  float z = 0;
  friend bool operator==(const Vector&, const Vector&) = default;
};

inline Vector operator+(Vector a, Vector b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
inline Vector operator-(Vector a, Vector b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
inline Vector operator*(Vector a, Vector b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }
inline Vector operator*(float scale, Vector a) { return {scale * a.x, scale * a.y, scale * a.z}; }

inline float dot(Vector a, Vector b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
inline Vector unit(Vector a) { return (1 / std::sqrt(dot(a, a))) * a; }
inline Vector blend(Vector a, Vector b, float part) { return a + part * (b - a); }
inline Vector cross(Vector a, Vector b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

}  // namespace scene
