#include "streams/peers.hpp"

namespace nvcc {
namespace {

__global__ void vadd_kernel(float* __restrict__ out, const float* __restrict__ a,
                            const float* __restrict__ b, unsigned count) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) out[i] = a[i] + b[i];
}

/// The compiler drops the loads of an input that `op` ignores.
template <class Op>
__global__ void stream_kernel(float4* __restrict__ out, const float4* __restrict__ a,
                              const float4* __restrict__ b, unsigned count, Op op) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  const float4 x = a[i];
  const float4 y = b[i];
  out[i] = {op(x.x, y.x), op(x.y, y.y), op(x.z, y.z), op(x.w, y.w)};
}

template <class Op>
void stream(float* out, const float* a, const float* b, std::int64_t count, Op op) {
  constexpr unsigned threads = 256;
  const auto vectors = static_cast<unsigned>(count / 4);
  stream_kernel<<<(vectors + threads - 1) / threads, threads>>>(
      reinterpret_cast<float4*>(out), reinterpret_cast<const float4*>(a),
      reinterpret_cast<const float4*>(b), vectors, op);
}

}  // namespace

void vadd(float* out, const float* a, const float* b, std::int64_t count, int threads) {
  vadd_kernel<<<(count + threads - 1) / threads, threads>>>(out, a, b, count);
}

void copy(float* out, const float* a, std::int64_t count) {
  stream(out, a, a, count, [] __device__(float x, float) { return x; });
}

void mul(float* out, const float* a, float scalar, std::int64_t count) {
  stream(out, a, a, count, [=] __device__(float x, float) { return scalar * x; });
}

void add(float* out, const float* a, const float* b, std::int64_t count) {
  stream(out, a, b, count, [] __device__(float x, float y) { return x + y; });
}

void triad(float* out, const float* a, const float* b, float scalar, std::int64_t count) {
  stream(out, a, b, count, [=] __device__(float x, float y) { return x + scalar * y; });
}

}  // namespace nvcc
