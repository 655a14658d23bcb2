#include "compute/peers.hpp"

namespace nvcc {
namespace {

__device__ void attract(Body& sum, const Body& self, const Body& other) {
  const float dx = other.x - self.x;
  const float dy = other.y - self.y;
  const float dz = other.z - self.z;
  const float inverse = 1.0f / sqrtf(dx * dx + dy * dy + dz * dz + softening);
  const float pull = other.mass * inverse * inverse * inverse;
  sum.x += dx * pull;
  sum.y += dy * pull;
  sum.z += dz * pull;
}

__global__ void nbody_kernel(Body* __restrict__ accelerations, const Body* __restrict__ bodies,
                             int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  const Body self = bodies[i];
  Body sum{};
  for (int j = 0; j < count; ++j) attract(sum, self, bodies[j]);
  accelerations[i] = sum;
}

__global__ void nbody_tiled_kernel(Body* __restrict__ accelerations,
                                   const Body* __restrict__ bodies, int count) {
  __shared__ Body tile[nbody_threads];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const Body self = bodies[i];
  Body sum{};
  for (int first = 0; first < count; first += nbody_threads) {
    tile[threadIdx.x] = bodies[first + threadIdx.x];
    __syncthreads();
    for (int j = 0; j < nbody_threads; ++j) attract(sum, self, tile[j]);
    __syncthreads();
  }
  accelerations[i] = sum;
}

__global__ void stencil_kernel(float* __restrict__ out, const float* __restrict__ in, int rows,
                               int columns) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  const int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row < 1 || row >= rows - 1 || column < 1 || column >= columns - 1) return;
  const int i = row * columns + column;
  out[i] = 0.2f * (in[i] + in[i - 1] + in[i + 1] + in[i - columns] + in[i + columns]);
}

}  // namespace

void nbody(Body* accelerations, const Body* bodies, int count) {
  nbody_kernel<<<count / nbody_threads, nbody_threads>>>(accelerations, bodies, count);
}

void nbody_tiled(Body* accelerations, const Body* bodies, int count) {
  nbody_tiled_kernel<<<count / nbody_threads, nbody_threads>>>(accelerations, bodies, count);
}

void stencil(float* out, const float* in, int rows, int columns) {
  const dim3 threads(stencil_threads_x, stencil_threads_y);
  const dim3 blocks(columns / threads.x, rows / threads.y);
  stencil_kernel<<<blocks, threads>>>(out, in, rows, columns);
}

}  // namespace nvcc
