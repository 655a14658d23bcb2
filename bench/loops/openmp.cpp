// Each loop under `omp parallel for`, with a choice of schedule.

#include <omp.h>

#include <utility>

#include "loops/peers.hpp"

namespace loops {
namespace {

template <class Loop, class Body>
struct OpenMp;

template <class Loop, class... Ts>
struct OpenMp<Loop, void (*)(long, Ts...)> {
  /// One thread's share. The arguments are its own, so no store can make it load them again.
  static void share(long count, int schedule, Ts... arguments) {
    // NOLINTNEXTLINE(bugprone-branch-clone): the pragmas differ.
    if (schedule == fixed) {
#pragma omp for schedule(static) nowait
      for (long i = 0; i < count; ++i) Loop::template body<Pointer>(i, arguments...);
    } else {
#pragma omp for schedule(runtime) nowait
      for (long i = 0; i < count; ++i) Loop::template body<Pointer>(i, arguments...);
    }
  }

  static void run(long count, int schedule, void** arguments) {
    const int chunk = 1 + static_cast<int>(count / (32 * omp_get_max_threads()));
    if (schedule == dynamic) omp_set_schedule(omp_sched_dynamic, chunk);
    if (schedule == guided) omp_set_schedule(omp_sched_guided, 1);
    const auto unpack = [&]<std::size_t... I>(std::index_sequence<I...>) {
      share(count, schedule, *static_cast<Ts*>(arguments[I])...);
    };
#pragma omp parallel
    unpack(std::index_sequence_for<Ts...>{});
  }
};

}  // namespace

Runner* openmp_runner(const char* name) { return find_runner<OpenMp>(name, All{}); }

}  // namespace loops
