#pragma once

#include <cstddef>
#include <memory>

/// Each takes device pointers, and does not wait.
namespace nvcc {

/// `film` is `scene::Vector`s, and `scene` a `scene::Scene` on the host.
void expose(void* film, int width, int height, const void* scene, int first, int count);

void copy(void* to, const void* from, std::size_t bytes);

/// Conjugate gradients by cuSPARSE and cuBLAS. The scalars stay on the device.
class ConjugateGradients {
 public:
  ConjugateGradients(int rows, int entries, int* starts, int* columns, double* values);
  ConjugateGradients(const ConjugateGradients&) = delete;
  ConjugateGradients& operator=(const ConjugateGradients&) = delete;
  ~ConjugateGradients();

  /// Starts from zero.
  void solve(double* x, const double* b, int steps);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace nvcc
