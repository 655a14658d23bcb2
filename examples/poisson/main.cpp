// Solves a sparse Poisson problem by conjugate gradients, and checks it against the analytic
// solution.

#include <cstdio>

#include "problem.hpp"
#include "support/console.hpp"

using namespace ingot;

namespace {

constexpr double tolerance = 1e-10;
/// Asking for the residual waits for the device, so it is done only now and then.
constexpr int steps_per_look = 25;

Array<double> solve(const poisson::Problem& problem) {
  poisson::ConjugateGradients solver(problem.matrix(), problem.right_hand_side());
  const double first = solver.residual_norm();
  support::Progress progress;
  // The steps needed grow as the root of the condition number, and so as the side.
  for (int steps = 0; steps <= 10 * problem.side + steps_per_look; steps += steps_per_look) {
    const double residual = solver.residual_norm() / first;
    if (residual < tolerance) {
      std::printf("time     %.2f s for %d steps\n", progress.seconds(), steps);
      return solver.solution();
    }
    if (progress.due()) {
      std::fprintf(stderr, "step %d: the residual is %.1e, and must reach %.0e\n", steps, residual,
                   tolerance);
    }
    for (int step = 0; step < steps_per_look; ++step) solver.step();
  }
  throw std::runtime_error("the solver did not converge");
}

}  // namespace

int main(int argc, char** argv) try {
  const support::Arguments arguments(argc, argv, 1, "example_poisson [points along a side]");
  // With fewer points a wrong answer could pass. With more, an int could not count the entries.
  const poisson::Problem problem{arguments.number(0, 1000, 8, 20'000)};

  std::printf("device   %s (%s)\n", device().id().c_str(), device().name().c_str());
  const double error = maximum(abs(solve(problem) - problem.exact_solution()));
  std::printf("check    %.2e from the analytic solution, where %.2e is allowed\n", error,
              problem.error_bound());
  if (!(error <= problem.error_bound())) throw std::runtime_error("the solution is wrong");
} catch (const std::exception& error) {
  std::fprintf(stderr, "poisson: %s\n", error.what());
  return 1;
}
