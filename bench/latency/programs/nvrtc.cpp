#include <cuda_runtime_api.h>
#include <nvrtc.h>

#include "first_launch.hpp"

namespace {

constexpr const char* source = R"(
extern "C" __global__ void vadd(float* c, const float* a, const float* b, int count) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) c[i] = a[i] + b[i];
})";

void* upload(const std::vector<float>& values) {
  void* memory = nullptr;
  require(cudaMalloc(&memory, bytes));
  require(cudaMemcpy(memory, values.data(), bytes, cudaMemcpyHostToDevice));
  return memory;
}

/// Straight to machine code, which spares the driver a second compilation.
std::string compile(const std::string& architecture) {
  const char* option = architecture.c_str();
  nvrtcProgram program = nullptr;
  require(nvrtcCreateProgram(&program, source, "vadd.cu", 0, nullptr, nullptr));
  require(nvrtcCompileProgram(program, 1, &option));
  std::size_t size = 0;
  require(nvrtcGetCUBINSize(program, &size));
  std::string cubin(size, '\0');
  require(nvrtcGetCUBIN(program, cubin.data()));
  return cubin;
}

}  // namespace

int main() {
  void* a = upload(multiples_of(1));
  void* b = upload(multiples_of(2));
  void* c = upload(multiples_of(0));
  cudaDeviceProp device{};
  require(cudaGetDeviceProperties(&device, 0));
  require(cudaDeviceSynchronize());

  const auto run = [&] {
    const std::string cubin =
        compile("-arch=sm_" + std::to_string(10 * device.major + device.minor));
    cudaLibrary_t library = nullptr;
    cudaKernel_t kernel = nullptr;
    require(cudaLibraryLoadData(&library, cubin.data(), nullptr, nullptr, 0, nullptr, nullptr, 0));
    require(cudaLibraryGetKernel(&kernel, library, "vadd"));
    int size = length;
    void* arguments[] = {&c, &a, &b, &size};
    require(cudaLaunchKernel(kernel, length / threads, threads, arguments, 0, nullptr));
    require(cudaDeviceSynchronize());
  };
  return time_first_launch(run, [&] {
    std::vector<float> values(length);
    require(cudaMemcpy(values.data(), c, bytes, cudaMemcpyDeviceToHost));
    return values;
  });
}
