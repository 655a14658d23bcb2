#include <array>

#include "first_launch.hpp"
#include "harness/pocl.hpp"

namespace {

const char* source = R"(
kernel void vadd(global float* c, global const float* a, global const float* b, int count) {
  int i = get_global_id(0);
  if (i < count) c[i] = a[i] + b[i];
})";

}  // namespace

int main() {
  cl_device_id device = find_pocl(require);
  if (device == nullptr) return 127;
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, nullptr);
  const auto upload = [&](std::vector<float> values) {
    return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, values.data(), nullptr);
  };
  const std::array buffers{upload(multiples_of(0)), upload(multiples_of(1)),
                           upload(multiples_of(2))};

  const auto run = [&] {
    cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
    require(clBuildProgram(program, 1, &device, "", nullptr, nullptr));
    cl_kernel kernel = clCreateKernel(program, "vadd", nullptr);
    for (cl_uint i = 0; i < 3; ++i) require(clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]));
    require(clSetKernelArg(kernel, 3, sizeof length, &length));
    const std::size_t grid = length;
    const std::size_t group = threads;
    require(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &grid, &group, 0, nullptr, nullptr));
    require(clFinish(queue));
  };
  return time_first_launch(run, [&] {
    std::vector<float> values(length);
    require(clEnqueueReadBuffer(queue, buffers[0], CL_TRUE, 0, bytes, values.data(), 0, nullptr,
                                nullptr));
    return values;
  });
}
