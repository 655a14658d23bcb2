#include "runtime/device/crew.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <vector>

#include <ingot/core/errors.hpp>

#include "runtime/device/host.hpp"
#include "runtime/device/process.hpp"
#include "runtime/queue/waiting.hpp"

namespace ingot::runtime {
namespace {

using namespace std::chrono_literals;

/// Bridges the gap between the kernels of a loop, which is far cheaper than waking up.
constexpr auto helper_patience = 500us;

constinit thread_local int helper_seat = 0;

/// One loop in progress. Each thread starts on a share of its own, the same one in every loop so
/// that its cache stays useful, and then takes from the others'.
class Job {
 public:
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): only the shares in use are set.
  Job(Loop& loop, Index tasks, Index grain, Claims claims, int threads)
      : loop_(loop),
        grain_(grain),
        claims_(claims),
        threads_(threads),
        count_(claims == Claims::in_order ? 1 : std::min(threads, max_shares)),
        longest_timed_(std::max<Index>(tasks / threads / 16, 1)) {
    const Index grains = ceil_div(tasks, grain);
    Index next = 0;
    for (int i = 0; i < count_; ++i) {
      const Index size = (grains / count_) + (i < grains % count_ ? 1 : 0);
      const Index end = size > (tasks - next) / grain ? tasks : next + (size * grain);
      shares_[static_cast<std::size_t>(i)] = {next, end};
      next = end;
    }
  }

  [[nodiscard]] int threads() const { return threads_; }

  /// Runs tasks until none is left to claim, calling `between` ahead of each run.
  template <class Between>
  void work(int seat, Between between) {
    Pace pace;
    for (int i = 0; i < count_; ++i) {
      Share& share = shares_[static_cast<std::size_t>((seat + i) % count_)];
      const std::atomic_ref<Index> cursor(share.next);
      for (Index first = cursor.load(std::memory_order_relaxed); first < share.end;) {
        const Index last = first + claim_size(share.end - first, pace, i > 0);
        if (!cursor.compare_exchange_weak(first, last, std::memory_order_relaxed)) continue;
        between();
        const bool timed = claims_ == Claims::by_time;
        const Clock::time_point start = timed ? Clock::now() : Clock::time_point();
        loop_.run(first, last);
        if (timed) pace = {last - first, Clock::now() - start};
        first = last;
      }
    }
  }

 private:
  static constexpr int max_shares = 128;

  struct alignas(64) Share {
    Index next;
    Index end;
  };

  /// A thread's latest claim, if that was timed.
  struct Pace {
    Index tasks = 0;
    Clock::duration time{};

    /// It grows by steps, since a few tasks tell little of the next.
    [[nodiscard]] Index tasks_in(Clock::duration span) const {
      return static_cast<Index>(static_cast<double>(tasks) * (1.0 * span / (time + (span / 16))));
    }
  };

  /// Large claims first and small ones last keep both the traffic and the imbalance low. A timed
  /// claim is long enough to be worth its traffic, and short enough that no core waits long for it.
  /// A thread that has ended its own share leaves half of another to the owner.
  [[nodiscard]] Index claim_size(Index left, const Pace& pace, bool stolen) const {
    Index size = claims_ == Claims::in_order ? 0 : left / grain_ / 4 * grain_;
    if (claims_ == Claims::by_time)
      size = std::max(std::min({size, longest_timed_, pace.tasks_in(200us)}), pace.tasks_in(3us));
    if (stolen) size = std::min(size, left / 2);
    return std::min(std::max(size, grain_), left);
  }

  Loop& loop_;
  Index grain_;
  Claims claims_;
  int threads_;
  int count_;
  Index longest_timed_;  ///< Since dear tasks may follow cheap ones.
  std::array<Share, max_shares> shares_;
};

/// The helper threads, which serve one job at a time.
class Crew {
 public:
  Crew() : seats_(static_cast<std::size_t>(host_cores() - 1)) {
    try {
      for (int seat = 1; seat < host_cores(); ++seat) {
        start_thread("ingot-helper", [this, seat] { serve(seat); });
      }
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the others take the missing shares.
    }
  }

  bool try_hire(Job& job) {
    if (hired_.load(std::memory_order_relaxed) || hired_.exchange(true)) return false;
    job_ = &job;
    ++jobs_;
    posted_.ring();
    return true;
  }

  /// Returns once no helper is in the job.
  void dismiss() {
    job_ = nullptr;
    const auto all_left = [&] {
      return std::none_of(seats_.begin(), seats_.end(),
                          [](const Seat& s) { return s.busy.load(); });
    };
    if (!spin_until(all_left, helper_patience)) left_.sleep_until(all_left);
    hired_.store(false, std::memory_order_release);
  }

 private:
  struct alignas(64) Seat {
    std::atomic<bool> busy = false;
  };

  [[noreturn]] void serve(int seat) {
    helper_seat = seat;
    std::atomic<bool>& busy = seats_[static_cast<std::size_t>(seat - 1)].busy;
    for (std::uint64_t seen = 0;;) {
      const auto posted = [&] { return jobs_ != seen; };
      if (!spin_until(posted, helper_patience)) posted_.sleep_until(posted);
      seen = jobs_;
      busy = true;  // Before the job is read, so that `dismiss` cannot miss this thread.
      if (Job* job = job_; job != nullptr && seat < job->threads()) job->work(seat, [] {});
      busy = false;
      left_.ring();
    }
  }

  std::vector<Seat> seats_;
  alignas(64) std::atomic<Job*> job_ = nullptr;
  std::atomic<std::uint64_t> jobs_ = 0;
  alignas(64) std::atomic<bool> hired_ = false;
  Bell posted_;
  alignas(64) Bell left_;
};

}  // namespace

void share_loop(Loop& loop, Index tasks, Index grain, Claims claims) {
  grain = std::max<Index>(grain, 1);
  if (tasks <= grain || host_cores() == 1) {
    loop.run(0, tasks);
    return;
  }
  static Crew crew;
  const Index threads = std::min<Index>(host_cores(), ceil_div(tasks, grain));
  Job job(loop, tasks, grain, claims, static_cast<int>(threads));
  bool hired = false;
  job.work(0, [&] { hired = hired || crew.try_hire(job); });
  if (hired) crew.dismiss();
}

int own_seat() { return helper_seat; }

void host_copy(void* to, const void* from, std::size_t bytes) {
  const auto a = reinterpret_cast<std::uintptr_t>(to);
  const auto b = reinterpret_cast<std::uintptr_t>(from);
  if (std::max(a, b) - std::min(a, b) < bytes) {
    std::memmove(to, from, bytes);
    return;
  }
  share(static_cast<Index>(bytes), Index{256} << 10U, [=](Index first, Index last) {
    std::memcpy(static_cast<std::byte*>(to) + first, static_cast<const std::byte*>(from) + first,
                static_cast<std::size_t>(last - first));
  });
}

}  // namespace ingot::runtime
