// OpenBLAS picks its kernels as it loads, and takes a processor that is newer than itself for a
// very old one. So it is loaded late, and told.

#include <dlfcn.h>

#include <cstdlib>

#include "matrices/peers.hpp"

namespace openblas {
namespace {

void* library = nullptr;

template <class T>
void gemm(const char* name, const Product& shape, T* c, const T* a, const T* b) {
  constexpr int row_major = 101;
  constexpr int untransposed = 111;
  using Gemm = void(int, int, int, int, int, int, T, const T*, int, const T*, int, T, T*, int);
  reinterpret_cast<Gemm*>(dlsym(library, name))(row_major, untransposed, untransposed, shape.m,
                                                shape.n, shape.k, 1, a, shape.k, b, shape.n, 0, c,
                                                shape.n);
}

}  // namespace

std::string load(int threads) {
  if (__builtin_cpu_supports("avx512f")) {
    setenv("OPENBLAS_CORETYPE", "SkylakeX", 0);
  } else if (__builtin_cpu_supports("avx2")) {
    setenv("OPENBLAS_CORETYPE", __builtin_cpu_is("amd") ? "Zen" : "Haswell", 0);
  }
  setenv("OPENBLAS_NUM_THREADS", std::to_string(threads).c_str(), 0);
  // Its idle threads spin for 2^22 cycles: through a run of calls, but not into Ingot's turn.
  setenv("OPENBLAS_THREAD_TIMEOUT", "22", 0);
  library = dlopen("libopenblas.so.0", RTLD_NOW);
  if (library == nullptr) return "";
  using Name = const char*();
  return std::string("OpenBLAS ") +
         reinterpret_cast<Name*>(dlsym(library, "openblas_get_corename"))();
}

void multiply(const Product& shape, float* c, const float* a, const float* b) {
  gemm("cblas_sgemm", shape, c, a, b);
}
void multiply(const Product& shape, double* c, const double* a, const double* b) {
  gemm("cblas_dgemm", shape, c, a, b);
}

}  // namespace openblas
