#include "runtime/profile/tracer.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <thread>

#include <ingot/detail/core/floating_point.hpp>
#include <ingot/runtime/profile.hpp>

#include "runtime/device/backend.hpp"
#include "runtime/device/process.hpp"
#include "runtime/queue/queue_state.hpp"
#include "runtime/queue/recording.hpp"
#include "runtime/queue/this_thread.hpp"

namespace ingot {
namespace runtime {
namespace {

class Tracer;

std::mutex tracers_mutex;  // Guards the list, and the samples of each tracer in it.
std::vector<Tracer*> tracers;
std::atomic<int> profilers = 0;
thread_local int timers = 0;

/// Gathers samples for as long as it lives: of all threads, or of the one that made it.
class Tracer {
 public:
  using Samples = std::vector<std::pair<std::shared_ptr<Sample>, Stamp>>;

  Tracer(bool all_threads, Samples& samples) : all_threads_(all_threads), samples_(samples) {
    const std::scoped_lock lock(tracers_mutex);
    tracers.push_back(this);
    count(1);
  }
  Tracer(const Tracer&) = delete;
  Tracer& operator=(const Tracer&) = delete;
  ~Tracer() {
    const std::scoped_lock lock(tracers_mutex);
    std::erase(tracers, this);
    count(-1);
  }

  void offer(const std::shared_ptr<Sample>& sample, const Stamp& stamp) {
    if (all_threads_ || thread_ == std::this_thread::get_id()) samples_.emplace_back(sample, stamp);
  }

 private:
  void count(int change) const {
    if (all_threads_) {
      profilers += change;
    } else {
      timers += change;
    }
  }

  bool all_threads_;
  std::thread::id thread_ = std::this_thread::get_id();
  Samples& samples_;
};

std::string name_of(const Command& command) {
  if (command.kind == Command::Kind::kernel) return command.executable->info().name;
  if (command.kind == Command::Kind::fill) return "fill";
  return command.kind == Command::Kind::copy ? "copy" : "command buffer";
}

void wait_for(const Tracer::Samples& samples) {
  std::map<QueueState*, std::uint64_t> last;
  for (const auto& [sample, stamp] : samples) {
    last[stamp.queue] = std::max(last[stamp.queue], stamp.serial);
  }
  if (last.size() > 1) {
    for (const auto [queue, serial] : last) queue->hurry();
  }
  for (const auto [queue, serial] : last) queue->finish(serial);
  for (const auto [queue, serial] : last) queue->wait(serial);
}

std::vector<Profile::Event> trace(detail::Callback work, bool all_threads) {
  enter_runtime();
  refuse_while_encoding("measure time");
  for (const Backend* backend : started_backends()) {
    if (const QueueState* own = existing_thread_queue(*backend))
      own->refuse_while_captured("measure time");
  }
  const Clock::time_point began = Clock::now();
  Tracer::Samples samples;
  {
    const Tracer tracer(all_threads, samples);
    work();
  }
  wait_for(samples);
  const detail::DefaultFloatingPoint environment;
  detail::DefaultFloatingPoint::hold(began);
  const double origin = std::chrono::duration<double>(began.time_since_epoch()).count();
  std::vector<Profile::Event> events;
  for (const auto& [sample, stamp] : samples) {
    if (!sample->stopwatch) continue;
    const auto [start, seconds] = sample->stopwatch->read();
    events.push_back({.name = sample->name,
                      .device = stamp.queue->backend().id(),
                      .queue = stamp.queue->number(),
                      .start = std::max(start - origin, 0.0),
                      .seconds = seconds,
                      .bytes_to_device = static_cast<Index>(sample->moved.to_device),
                      .bytes_to_host = static_cast<Index>(sample->moved.to_host)});
  }
  std::sort(events.begin(), events.end(),
            [](const auto& a, const auto& b) { return a.start < b.start; });
  return events;
}

}  // namespace

bool profiling() { return profilers.load(std::memory_order_relaxed) > 0; }

std::shared_ptr<Sample> new_sample(const Command& command) {
  if ((!profiling() && timers == 0) || command.kind == Command::Kind::order) return nullptr;
  return std::make_shared<Sample>(name_of(command), nullptr, command.moved);
}

void file_sample(const std::shared_ptr<Sample>& sample, const Stamp& stamp) {
  const std::scoped_lock lock(tracers_mutex);
  for (Tracer* tracer : tracers) tracer->offer(sample, stamp);
}

}  // namespace runtime

Profile detail::profile_work(Callback work) { return {runtime::trace(work, true)}; }

double detail::time_work(Callback work) {
  const std::vector<Profile::Event> events = runtime::trace(work, false);
  const DefaultFloatingPoint environment;
  double busy = 0;
  double covered = 0;  // Work on several queues at once counts once.
  for (const Profile::Event& event : events) {
    const double end = event.start + event.seconds;
    busy += std::max(end - std::max(covered, event.start), 0.0);
    covered = std::max(covered, end);
  }
  DefaultFloatingPoint::hold(busy);
  return busy;
}

}  // namespace ingot
