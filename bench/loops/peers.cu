// Each loop as a CUDA kernel, with a thread for each index.

#include <utility>

#include "loops/peers.hpp"

namespace loops {
namespace {

template <class T>
struct Restricted {
  using type = T;
};
template <class T>
struct Restricted<T*> {
  using type = T* __restrict__;
};

template <class Loop, class... Ts>
__global__ void each(int count, typename Restricted<Ts>::type... arguments) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) Loop::template body<Pointer>(i, arguments...);
}

template <class Loop, class Body>
struct Cuda;

template <class Loop, class... Ts>
struct Cuda<Loop, void (*)(long, Ts...)> {
  static void run(long count, int threads, void** arguments) {
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      each<Loop, Ts...>
          <<<(count + threads - 1) / threads, threads>>>(count, *static_cast<Ts*>(arguments[I])...);
    }(std::index_sequence_for<Ts...>{});
  }
};

}  // namespace

Runner* nvcc_runner(const char* name) { return find_runner<Cuda>(name, All{}); }

void wait_for_nvcc() { cudaDeviceSynchronize(); }

}  // namespace loops
