// One kernel. saxpy.cpp is the same with Ingot.

__global__ void kernel(float a, const float* x, float* y, long count) {
  const long i = (blockIdx.x * long{blockDim.x}) + threadIdx.x;
  if (i < count) y[i] += a * x[i];
}

void saxpy(float a, const float* x, float* y, long count) {
  kernel<<<(count + 255) / 256, 256>>>(a, x, y, count);
}

#ifdef WHOLE_PROGRAM
#include <vector>

int main() {
  std::vector<float> values(1000, 1);
  const size_t bytes = values.size() * sizeof(float);
  float* x = nullptr;
  float* y = nullptr;
  cudaMalloc(&x, bytes);
  cudaMalloc(&y, bytes);
  cudaMemcpy(x, values.data(), bytes, cudaMemcpyDefault);
  cudaMemcpy(y, values.data(), bytes, cudaMemcpyDefault);
  saxpy(2, x, y, 1000);
  cudaMemcpy(values.data(), y, bytes, cudaMemcpyDefault);
  return values.back() == 3 ? 0 : 1;
}
#endif
