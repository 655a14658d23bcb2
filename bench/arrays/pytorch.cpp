#include "arrays/pytorch.hpp"

#include <sstream>
#include <stdexcept>

#include "support/process.hpp"

namespace ingot::bench {
namespace {

constexpr int rounds = 9;
constexpr int runs = 40;

constexpr const char* script = R"(
import statistics, sys, time, torch
count, rounds, runs = map(int, sys.argv[1:4])
a, b = (torch.rand(count, device="cuda") * 2 - 1 for _ in range(2))

def sample(work):
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(runs):
        work()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) / runs

for text in sys.argv[4:]:
    work = eval("lambda: " + text)
    work()
    print("seconds", statistics.median(sample(work) for _ in range(rounds)))
)";

double time_of(const TorchCase& work) {
  work.run();
  if (!work.check()) throw std::runtime_error(work.name + ": wrong results from Ingot");
  const auto batch = [&] {
    for (int i = 0; i < runs; ++i) work.run();
    synchronize();
  };
  return medians({[&] { return seconds(batch) / runs; }}, rounds).front();
}

}  // namespace

void compare_with_pytorch(const std::vector<TorchCase>& cases, Index count) {
  test::Strings command{
      "python3", "-c", script, std::to_string(count), std::to_string(rounds), std::to_string(runs)};
  for (const TorchCase& work : cases) command.push_back(work.python);
  const test::Outcome outcome = test::run(command);
  std::istringstream words(outcome.output);
  for (const TorchCase& work : cases) {
    std::string word;
    while (words >> word && word != "seconds") {
    }
    double theirs = 0;
    if (outcome.status != 0 || !(words >> theirs)) {
      skip(work.name, "it needs a python3 with PyTorch for CUDA");
      continue;
    }
    report({work.name, "PyTorch", work.work.amount / time_of(work), work.work.amount / theirs,
            work.work.unit, Row::Goal::at_least, work.target});
  }
}

}  // namespace ingot::bench
