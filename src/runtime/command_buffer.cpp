#include <map>
#include <utility>

#include <ingot/core/errors.hpp>
#include <ingot/runtime/command_buffer.hpp>

#include "runtime/process.hpp"
#include "runtime/queue_state.hpp"
#include "runtime/recording.hpp"
#include "runtime/this_thread.hpp"
#include "runtime/tracer.hpp"

namespace ingot {
namespace runtime {
namespace {

thread_local Recording* encoding = nullptr;

}  // namespace

Recording* current_recording() { return encoding; }

void refuse_while_encoding(const char* action) {
  if (encoding == nullptr) return;
  throw Error(std::string("cannot ") + action +
              " inside CommandBuffer::encode, where nothing runs yet. Leave results in an array, "
              "and read it after commit.");
}

void Recording::encode(detail::Callback work) {
  refuse_while_encoding("encode");
  const std::size_t commands = commands_.size();
  const std::size_t held = held_.size();
  replay_ = {};
  encoding = this;
  try {
    work();
  } catch (...) {
    encoding = nullptr;
    commands_.resize(commands);
    held_.resize(held);
    throw;
  }
  encoding = nullptr;
}

void Recording::append(Device device, Command&& command, std::span<const Use> uses) {
  if (device != queue_.device()) {
    throw Error("cannot encode work for " + device.id() + " in a command buffer for " +
                queue_.device().id() + ". Copy the arrays over first, with to_device(array).");
  }
  commands_.emplace_back(std::move(command));
  for (const Use& use : uses) {
    ingot_retain(use.allocation);
    held_.push_back({detail::Owner(use.allocation), use.writes});
  }
}

void Recording::prepare() {
  std::map<Allocation*, bool> writes;
  for (const Held& held : held_) writes[static_cast<Allocation*>(held.owner.get())] |= held.writes;
  uses_.clear();
  for (const auto [allocation, written] : writes) uses_.push_back({allocation, written});

  replay_ = {.kind = Command::Kind::replay, .graph = QueueState::of(queue_).make_graph(commands_)};
  for (const StoredCommand& command : commands_) {
    replay_.prints |= command.get().prints;
    replay_.seed |= command.get().seed;
  }
}

void Recording::commit() {
  refuse_while_encoding("commit");
  if (commands_.empty()) return;
  if (!replay_.graph) prepare();
  const auto push = [&](Command command, std::span<const Use> uses, bool submit) {
    if (command.seed != 0) command.seed = next_seed();
    last_serial_ = QueueState::of(queue_).push(std::move(command), uses, submit);
  };
  if (!profiling()) {
    push(replay_, uses_, true);
    return;
  }
  // One by one, so that each kernel gets its row.
  push({}, uses_, false);
  for (const StoredCommand& command : commands_) push(command.get(), {}, false);
  push({}, uses_, true);
}

void Recording::wait() {
  refuse_while_encoding("wait");
  if (last_serial_ == 0 && !commands_.empty()) {
    throw Error("cannot wait for a command buffer that was never committed: call commit first");
  }
  QueueState::of(queue_).wait(last_serial_);
}

}  // namespace runtime

CommandBuffer::CommandBuffer() : CommandBuffer(global_queue()) {}
CommandBuffer::CommandBuffer(const Queue& queue) : recording_(new runtime::Recording(queue)) {}
CommandBuffer::CommandBuffer(CommandBuffer&& other) noexcept
    : recording_(std::exchange(other.recording_, nullptr)) {}

CommandBuffer& CommandBuffer::operator=(CommandBuffer&& other) noexcept {
  CommandBuffer taken(std::move(other));
  std::swap(recording_, taken.recording_);
  return *this;
}

CommandBuffer::~CommandBuffer() {
  if (!runtime::forked()) delete recording_;
}

runtime::Recording& CommandBuffer::recording() const {
  if (recording_ == nullptr) throw Error("this command buffer has been moved from");
  return *recording_;
}

CommandBuffer& CommandBuffer::record(detail::Callback work) {
  recording().encode(work);
  return *this;
}

CommandBuffer& CommandBuffer::commit() { return replay(1); }

CommandBuffer& CommandBuffer::replay(Index times) {
  if (times < 0) throw Error("cannot replay a command buffer " + std::to_string(times) + " times");
  for (Index i = 0; i < times; ++i) recording().commit();
  return *this;
}

void CommandBuffer::wait() { recording().wait(); }
std::size_t CommandBuffer::size() const { return recording().size(); }
Queue CommandBuffer::queue() const { return recording().queue(); }

}  // namespace ingot
