#pragma once

/// A point and its mass, or an acceleration and nothing.
struct alignas(16) Body {
  float x;
  float y;
  float z;
  float mass;
};

inline constexpr float softening = 0.01f;
inline constexpr int nbody_threads = 256;
inline constexpr int stencil_threads_x = 64;
inline constexpr int stencil_threads_y = 4;

/// The same kernels in CUDA. Each takes device pointers, and does not wait.
namespace nvcc {

void nbody(Body* accelerations, const Body* bodies, int count);
void nbody_tiled(Body* accelerations, const Body* bodies, int count);
void stencil(float* out, const float* in, int rows, int columns);

}  // namespace nvcc
