#include "loops/contest.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <stdexcept>

namespace ingot::bench {

void Contest::measure(Case work, const std::function<void(loops::Runner*, int)>& run_peer) {
  synchronize();
  for (const Rival& rival : rivals_) {
    loops::Runner* const runner = rival.find(work.name.c_str());
    if (runner == nullptr) throw std::logic_error(work.name + " is not in loops::All");
    std::vector<std::function<double()>> trials;
    trials.reserve(rival.tunings.size());
    for (const Rival::Tuning& tuning : rival.tunings) {
      trials.emplace_back([&] {
        return seconds([&] {
          run_peer(runner, tuning.value);
          rival.wait();
        });
      });
    }
    const std::vector<double> times = medians(trials, 7);
    const Rival::Tuning best =
        rival.tunings[std::min_element(times.begin(), times.end()) - times.begin()];
    work.peers.push_back({rival.name + ", " + best.name, target_,
                          [&, runner, best] { run_peer(runner, best.value); }});
  }
  const std::vector<double> ratios = compare(work);
  ratios_.push_back(*std::min_element(ratios.begin(), ratios.begin() + rivals_.size()));
}

void Contest::report_mean(const char* peer, double target) const {
  double logs = 0;
  for (const double ratio : ratios_) logs += log(ratio);
  report({"geometric mean of " + std::to_string(ratios_.size()) + " loops", peer,
          exp(logs / ratios_.size()), 1, "x", Row::Goal::at_least, target});
}

namespace {

/// GCC's build of `openmp_runner`, bound to GCC's own runtime.
[[maybe_unused]] decltype(Rival::find) load_gcc_loops() {
  // By default its idle threads spin for many milliseconds, on cores that the next turn needs.
  setenv("GOMP_SPINCOUNT", "20000", 0);
  void* const module = dlopen("$ORIGIN/bench_loops_gcc.so", RTLD_NOW | RTLD_DEEPBIND);
  if (module == nullptr) throw std::runtime_error(dlerror());
  if (dlsym(module, "__kmpc_fork_call") != nullptr) {
    throw std::runtime_error("libgomp.so.1 is LLVM's runtime: take its folder off LD_LIBRARY_PATH");
  }
  return reinterpret_cast<decltype(Rival::find)>(dlsym(module, "openmp_runner"));
}

BENCH_CPU(loops) {
  const std::vector<Rival::Tuning> schedules{
      {loops::fixed, "static"}, {loops::dynamic, "dynamic"}, {loops::guided, "guided"}};
  std::vector<Rival> rivals{{"Clang's OpenMP", loops::openmp_runner, schedules}};
#ifdef INGOT_BENCH_GCC
  rivals.push_back({"GCC's OpenMP", load_gcc_loops(), schedules});
#else
  skip("loops under GCC's OpenMP", "the build found no g++");
#endif
  Contest contest(rivals, 0.95);
  enter_all(contest);
  contest.report_mean("the faster OpenMP", 1.5);
}

BENCH_GPU(loops) {
  const std::vector<Rival::Tuning> blocks{
      {64, "blocks of 64"}, {128, "blocks of 128"}, {256, "blocks of 256"}};
  Contest contest({{"nvcc", loops::nvcc_runner, blocks, loops::wait_for_nvcc}}, 0.9);
  enter_all(contest);
  contest.report_mean("nvcc", 1.05);
}

}  // namespace
}  // namespace ingot::bench
