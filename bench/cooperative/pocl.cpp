// Kernels with barriers on the CPU, beside the same ones in OpenCL on PoCL.

#include "cooperative/problem.hpp"

#ifdef INGOT_BENCH_OPENCL
#include <array>
#include <memory>
#include <stdexcept>
#include <string>

#include "harness/pocl.hpp"

namespace ingot::bench {
namespace {

const char* source = R"(
#define MEET() barrier(CLK_LOCAL_MEM_FENCE)

kernel void tree_reduction(global float* restrict sums, global const float* restrict in) {
  local float partial[BLOCK];
  const size_t t = get_local_id(0);
  partial[t] = in[get_global_id(0)];
  MEET();
  for (uint step = BLOCK / 2; step > 0; step /= 2) {
    if (t < step) partial[t] += partial[t + step];
    MEET();
  }
  if (t == 0) sums[get_group_id(0)] = partial[0];
}

kernel void tiled_transpose(global float* restrict out, global const float* restrict in) {
  local float tile[TILE][TILE + 1];
  const size_t x = get_local_id(0), y = get_local_id(1), side = get_global_size(0);
  const size_t left = get_group_id(0) * TILE, top = get_group_id(1) * TILE;
  for (uint j = 0; j < TILE; j += ROWS) tile[y + j][x] = in[(top + y + j) * side + left + x];
  MEET();
  for (uint j = 0; j < TILE; j += ROWS) out[(left + y + j) * side + top + x] = tile[x][y + j];
}

kernel void tiled_product(global float* restrict c, global const float* restrict a,
                          global const float* restrict b) {
  local float a_tile[PRODUCT][PRODUCT], b_tile[PRODUCT][PRODUCT];
  const size_t x = get_local_id(0), y = get_local_id(1), side = get_global_size(0);
  const size_t column = get_global_id(0), row = get_global_id(1);
  float sum = 0;
  for (size_t first = 0; first < side; first += PRODUCT) {
    a_tile[y][x] = a[row * side + first + x];
    b_tile[y][x] = b[(first + y) * side + column];
    MEET();
    for (uint k = 0; k < PRODUCT; ++k) sum += a_tile[y][k] * b_tile[k][x];
    MEET();
  }
  c[row * side + column] = sum;
}

kernel void barrier_scan(global float* restrict out, global const float* restrict in) {
  local float sums[BLOCK];
  const size_t t = get_local_id(0);
  float sum = in[get_global_id(0)];
  for (uint step = 1; step < BLOCK; step *= 2) {
    sums[t] = sum;
    MEET();
    if (t >= step) sum += sums[t - step];
    MEET();
  }
  out[get_global_id(0)] = sum;
})";

void require(cl_int status) {
  if (status != CL_SUCCESS) throw std::runtime_error("OpenCL error " + std::to_string(status));
}

template <class T>
std::shared_ptr<T> owned(T* handle, cl_int (*release)(T*)) {
  if (handle == nullptr) throw std::runtime_error("OpenCL could not make an object");
  return {handle, release};
}

class Pocl {
 public:
  explicit Pocl(cl_device_id device)
      : context_(owned(clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr),
                       clReleaseContext)),
        queue_(
            owned(clCreateCommandQueue(context_.get(), device, 0, nullptr), clReleaseCommandQueue)),
        program_(owned(clCreateProgramWithSource(context_.get(), 1, &source, nullptr, nullptr),
                       clReleaseProgram)) {
    const std::string options =
        "-DBLOCK=" + std::to_string(block_size) + " -DTILE=" + std::to_string(tile_side) +
        " -DROWS=" + std::to_string(tile_rows) + " -DPRODUCT=" + std::to_string(product_side);
    require(clBuildProgram(program_.get(), 1, &device, options.c_str(), nullptr, nullptr));
  }

  using Size = std::array<std::size_t, 2>;

  /// The kernel `name` over the very memory of `arrays`.
  Peer peer(const char* name, Size grid, Size group,
            std::initializer_list<Array<float>> arrays) const {
    const auto kernel = owned(clCreateKernel(program_.get(), name, nullptr), clReleaseKernel);
    std::vector<std::shared_ptr<_cl_mem>> buffers;
    for (const Array<float>& array : arrays) {
      cl_mem buffer = clCreateBuffer(context_.get(), CL_MEM_USE_HOST_PTR,
                                     array.size() * sizeof(float), array.data(), nullptr);
      buffers.push_back(owned(buffer, clReleaseMemObject));
      require(clSetKernelArg(kernel.get(), buffers.size() - 1, sizeof(cl_mem), &buffer));
    }
    return {"PoCL", 1, [kernel, buffers, grid, group, queue = queue_] {
              require(clEnqueueNDRangeKernel(queue.get(), kernel.get(), 2, nullptr, grid.data(),
                                             group.data(), 0, nullptr, nullptr));
              require(clFinish(queue.get()));
            }};
  }

 private:
  std::shared_ptr<_cl_context> context_;
  std::shared_ptr<_cl_command_queue> queue_;
  std::shared_ptr<_cl_program> program_;
};

/// The square of `p`'s matrix, checked in a sample of places.
Case product(const Problem& p, const Array<float>& b) {
  const Index side = p.side;
  const auto check = [&p, side] {
    const std::vector<float> found = p.out.to_vector();
    for (Index i = 0; i < p.count; ++i) {
      if (isnan(found[i])) return false;
      if (i % 1009 != 0) continue;
      double sum = 0;
      for (Index k = 0; k < side; ++k)
        sum += p.host[i / side * side + k] * p.host[k * side + i % side];
      if (abs(found[i] - sum) > 1e-4 * sum) return false;
    }
    return true;
  };
  return {.name = "tiled matrix product",
          .work = flops(2 * p.count * side),
          .launch = Problem::launcher<tiled_product>(
              {side / product_side, side / product_side}, {product_side, product_side},
              p.out.reshape(side, side), p.in.reshape(side, side), b.reshape(side, side)),
          .reset = [&p] { spoil(p.out); },
          .check = check};
}

BENCH_CPU(barriers) {
  cl_device_id device = find_pocl(require);
  if (device == nullptr) {
    skip("kernels with barriers", "PoCL is not installed");
    return;
  }
  const Pocl pocl(device);
  double product_of_ratios = 1;
  const auto measure = [&](Case work, const Peer& peer) {
    product_of_ratios *= compare(against(std::move(work), peer)).front();
  };

  const Problem p{.side = 4096};
  const Pocl::Size line{static_cast<std::size_t>(p.count), 1};
  measure(p.reduction<tree_reduction>("tree reduction"),
          pocl.peer("tree_reduction", line, {block_size, 1}, {p.sums, p.in}));
  measure(p.transpose(), pocl.peer("tiled_transpose", {p.side, p.side / tile_side * tile_rows},
                                   {tile_side, tile_rows}, {p.out, p.in}));
  measure(p.scan<barrier_scan>(), pocl.peer("barrier_scan", line, {block_size, 1}, {p.out, p.in}));

  const Problem q{.side = 768};
  const Array<float> b = to_device(q.host);
  measure(product(q, b), pocl.peer("tiled_product", {q.side, q.side}, {product_side, product_side},
                                   {q.out, q.in, b}));

  report({"barriers, geometric mean", "PoCL", pow(product_of_ratios, 0.25), 1, "x",
          Row::Goal::at_least, 1.5});
}

}  // namespace
}  // namespace ingot::bench

#else

namespace ingot::bench {
namespace {

BENCH_CPU(barriers) { skip("kernels with barriers", "this build found no OpenCL"); }

}  // namespace
}  // namespace ingot::bench

#endif
