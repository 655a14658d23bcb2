#pragma once

// Each kernel twice, line for line: in the Metal Shading Language, and in C++.

#include <ingot/ingot.hpp>

namespace ingot::bench::kernels {

inline constexpr const char* metal_source = R"(
#include <metal_stdlib>
using namespace metal;

kernel void vadd(device float* c, device const float* a, device const float* b, constant uint& n,
                 uint i [[thread_position_in_grid]]) {
  if (i < n) c[i] = a[i] + b[i];
}

kernel void softmax(device float* out, device const float* in, constant uint& width,
                    uint row [[threadgroup_position_in_grid]],
                    uint lane [[thread_index_in_simdgroup]]) {
  const ulong start = ulong(row) * width;
  float most = -FLT_MAX;
  for (uint i = lane; i < width; i += 32) most = fmax(most, in[start + i]);
  most = simd_max(most);
  float sum = 0;
  for (uint i = lane; i < width; i += 32) sum += exp(in[start + i] - most);
  const float scale = 1 / simd_sum(sum);
  for (uint i = lane; i < width; i += 32) out[start + i] = exp(in[start + i] - most) * scale;
}

kernel void product(device float* c, device const float* a, device const float* b, constant uint& n,
                    uint2 at [[thread_position_in_grid]],
                    uint2 own [[thread_position_in_threadgroup]]) {
  threadgroup float left[32][32];
  threadgroup float right[32][32];
  float sum = 0;
  for (uint first = 0; first < n; first += 32) {
    left[own.y][own.x] = a[ulong(at.y) * n + first + own.x];
    right[own.y][own.x] = b[ulong(first + own.y) * n + at.x];
    threadgroup_barrier(mem_flags::mem_threadgroup);
    for (int k = 0; k < 32; ++k) sum += left[own.y][k] * right[k][own.x];
    threadgroup_barrier(mem_flags::mem_threadgroup);
  }
  c[ulong(at.y) * n + at.x] = sum;
}

kernel void potential(device float* out, device const float4* bodies, constant uint& n,
                      uint i [[thread_position_in_grid]]) {
  const float3 own = bodies[i].xyz;
  float sum = 0;
  for (uint j = 0; j < n; ++j) {
    const float3 apart = bodies[j].xyz - own;
    sum += bodies[j].w * rsqrt(dot(apart, apart) + 0.01f);
  }
  out[i] = sum;
}

kernel void histogram(device atomic_uint* bins, device const float* in, constant uint& n,
                      uint i [[thread_position_in_grid]], uint step [[threads_per_grid]],
                      uint own [[thread_index_in_threadgroup]]) {
  threadgroup atomic_uint counts[256];
  atomic_store_explicit(&counts[own], 0, memory_order_relaxed);
  threadgroup_barrier(mem_flags::mem_threadgroup);
  for (; i < n; i += step) {
    atomic_fetch_add_explicit(&counts[as_type<uint>(in[i]) >> 15 & 255], 1, memory_order_relaxed);
  }
  threadgroup_barrier(mem_flags::mem_threadgroup);
  atomic_fetch_add_explicit(&bins[own], atomic_load_explicit(&counts[own], memory_order_relaxed),
                            memory_order_relaxed);
})";

inline void vadd(View<float> c, View<const float> a, View<const float> b, unsigned n) {
  const unsigned i = thread_position_in_grid().x;
  if (i < n) c[i] = a[i] + b[i];
}

inline void softmax(View<float> out, View<const float> in, unsigned width) {
  const unsigned lane = thread_index_in_simdgroup();
  const Index start = Index{threadgroup_position_in_grid().x} * width;
  float most = -std::numeric_limits<float>::max();
  for (unsigned i = lane; i < width; i += 32) most = fmax(most, in[start + i]);
  most = simd_max(most);
  float sum = 0;
  for (unsigned i = lane; i < width; i += 32) sum += exp(in[start + i] - most);
  const float scale = 1 / simd_sum(sum);
  for (unsigned i = lane; i < width; i += 32) out[start + i] = exp(in[start + i] - most) * scale;
}

inline void product(View<float> c, View<const float> a, View<const float> b, unsigned n) {
  const uint3 at = thread_position_in_grid();
  const uint3 own = thread_position_in_threadgroup();
  const auto left = threadgroup_array<float, 32, 32>();
  const auto right = threadgroup_array<float, 32, 32>();
  float sum = 0;
  for (unsigned first = 0; first < n; first += 32) {
    left(own.y, own.x) = a[(Index{at.y} * n) + first + own.x];
    right(own.y, own.x) = b[(Index{first + own.y} * n) + at.x];
    threadgroup_barrier(mem_flags::threadgroup);
    for (int k = 0; k < 32; ++k) sum += left(own.y, k) * right(k, own.x);
    threadgroup_barrier(mem_flags::threadgroup);
  }
  c[(Index{at.y} * n) + at.x] = sum;
}

struct alignas(16) Body {
  float x, y, z, mass;
};

inline void potential(View<float> out, View<const Body> bodies, unsigned n) {
  const unsigned i = thread_position_in_grid().x;
  const Body own = bodies[i];
  float sum = 0;
  for (unsigned j = 0; j < n; ++j) {
    const Body other = bodies[j];
    const float x = other.x - own.x;
    const float y = other.y - own.y;
    const float z = other.z - own.z;
    sum += other.mass * (1 / sqrt((x * x) + (y * y) + (z * z) + 0.01f));
  }
  out[i] = sum;
}

inline unsigned bin_of(float value) { return (std::bit_cast<unsigned>(value) >> 15U) & 255U; }

inline void histogram(View<unsigned> bins, View<const float> in, unsigned n) {
  const unsigned own = thread_index_in_threadgroup();
  const auto counts = threadgroup_array<unsigned, 256>();
  counts[own] = 0;
  threadgroup_barrier(mem_flags::threadgroup);
  for (unsigned i = thread_position_in_grid().x; i < n; i += threads_per_grid().x) {
    atomic(counts[bin_of(in[i])]) += 1;
  }
  threadgroup_barrier(mem_flags::threadgroup);
  atomic(bins[own]) += counts[own];
}

}  // namespace ingot::bench::kernels
