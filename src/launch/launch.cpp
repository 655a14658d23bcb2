#include "launch/launch.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "base/own_stack.hpp"
#include "base/settings.hpp"
#include "compiler/units.hpp"
#include "launch/background.hpp"
#include "launch/binding.hpp"
#include "launch/checks.hpp"
#include "launch/facts.hpp"
#include "launch/shipping.hpp"
#include "launch/substitute.hpp"

namespace ingot::launcher {
namespace {

bool has_pinned_data(const detail::Call& call, const Program& program) {
  return std::ranges::all_of(program.request().data, [&](const compiler::PinnedData& pin) {
    const char* given = static_cast<const char*>(call.block) + pin.offset;
    return std::ranges::all_of(
        pin.bytes, [&](char byte) { return static_cast<char>(*given++ & pin.bits) == byte; });
  });
}

/// What one thread keeps from launch to launch, so that repeating one takes no lock and no heap.
struct Memo {
  struct Recent {
    const detail::KernelSource* source = nullptr;
    std::uint64_t unloads = 0;
    Device device;
    CompileOptions options;
    bool coalesces = false;  ///< Its target does.
    std::shared_ptr<Program> program;
    std::shared_ptr<const Variant> variant;
  };

  /// The entry whose `program` is this call's, or null if finding that takes more effort.
  Recent* find(const detail::Call& call, const CompileOptions& options, Device device,
               Effort effort) {
    Recent& recent =
        recents[std::bit_cast<std::uintptr_t>(call.source) / sizeof(*call.source) % recents.size()];
    const std::uint64_t unloads = compiler::unload_count();
    if (recent.source == call.source && recent.unloads == unloads && recent.device == device &&
        recent.options == options && has_pinned_data(call, *recent.program)) {
      return &recent;
    }
    return refill(recent, call, options, device, effort, unloads);
  }

  [[gnu::noinline]] static Recent* refill(Recent& recent, const detail::Call& call,
                                          const CompileOptions& options, Device device,
                                          Effort effort, std::uint64_t unloads) {
    std::shared_ptr<Program> program = find_program(call, options, device, 0, effort);
    if (!program) return nullptr;
    // A pinned function may lie in a global variable.
    const bool pinned =
        !program->request().functions.empty() || !program->analysis().code_places.empty();
    if (program != recent.program) recent.variant = nullptr;
    recent = {pinned ? nullptr : call.source,
              unloads,
              device,
              options,
              running_target(device, options).coalesces,
              std::move(program),
              recent.variant};
    return &recent;
  }

  bool ships = !settings().ship.empty();
  bool wants_general = settings().compiling == Compiling::general;
  abi::Facts facts;
  Binding binding;
  std::array<Recent, 16> recents;
};

/// Borrows this thread's memo. A launch from inside another, or after the thread's destructors have
/// run, gets a new one.
class MemoLoan {
 public:
  MemoLoan() : memo_(spare != nullptr ? std::exchange(spare, nullptr) : make()) {}
  MemoLoan(const MemoLoan&) = delete;
  MemoLoan& operator=(const MemoLoan&) = delete;
  ~MemoLoan() {
    memo_->binding.release();
    delete (ended ? memo_ : std::exchange(spare, memo_));
  }

  Memo* operator->() const { return memo_; }
  Memo& operator*() const { return *memo_; }

 private:
  static Memo* make() {
    struct Cleaner {
      ~Cleaner() {
        ended = true;
        delete std::exchange(spare, nullptr);
      }
    };
    if (!ended) [[maybe_unused]]
      thread_local const Cleaner cleaner;
    return new Memo;
  }

  static constinit inline thread_local Memo* spare = nullptr;
  static constinit inline thread_local bool ended = false;
  Memo* memo_;
};

Dim3 threads_for(const Program& program, const Launch& config, const CompileOptions& options) {
  const std::uint32_t chosen = program.analysis().chosen_threads;
  if (chosen == 0 || options.required_threads) return config.threads;
  if (config.threads != Dim3()) {
    refuse_launch(program.name(),
                  "it uses tiles, so the compiler chooses its threads. Use tile::launch.");
  }
  return chosen;
}

/// No other variant may serve in its place, since what it borrows decides which program it is.
[[gnu::noinline]] void run_borrowing(Attempt& attempt, const std::shared_ptr<Program>& first,
                                     bool coalesces) {
  if (const std::shared_ptr<Program> program = attempt.settle(first, coalesces))
    attempt.submit(*program, *program->variant(attempt.device, attempt.facts));
}

[[gnu::always_inline]] inline void run(Attempt& attempt, Memo& memo, const Compiled* compiled) {
  const auto& [call, config, options, device, binding, facts, dispatch] = attempt;
  Memo::Recent* found = memo.find(call, options, device, Effort::look);
  if (found == nullptr && substitute(attempt, nullptr)) return;
  Memo::Recent& recent =
      found != nullptr ? *found : *memo.find(call, options, device, Effort::compile);
  if (const Index bytes =
          room_to_make(recent.program->analysis(), config.threadgroup_memory, device)) {
    // No later launch may take this entry for the kernel's usual one.
    recent = {
        nullptr, 0, device, options, recent.coalesces, find_program(call, options, device, bytes),
        nullptr};
  }
  const std::shared_ptr<Program>& program = recent.program;
  if (program->borrows()) [[unlikely]] {
    run_borrowing(attempt, program, recent.coalesces);
    return;
  }
  if (memo.wants_general && substitute(attempt, program)) return;
  if (!attempt.observe(*program, recent.coalesces)) return;
  if (compiled != nullptr && compiled->program == program && compiled->variant->device == device &&
      satisfies(facts, compiled->variant->facts)) {
    attempt.submit(*program, *compiled->variant);
    return;
  }
  if (!recent.variant || recent.variant->device != device || recent.variant->facts != facts) {
    recent.variant = program->variant(device, facts, Effort::look);
    if (!recent.variant && substitute(attempt, program)) return;
    if (!recent.variant) recent.variant = wait_for_variant(attempt, program, recent.coalesces);
  }
  attempt.submit(*program, *recent.variant);
}

}  // namespace

bool check_shape(const Program& program, const detail::Call& call, const Launch& config,
                 const CompileOptions& options, Device device, runtime::Dispatch& shape) {
  shape.is_range = call.rank > 0;
  if (shape.is_range) {
    shape.range = checked_range(program.name(), call, config);
    return shape.range.x != 0 && shape.range.y != 0 && shape.range.z != 0;
  }
  check_geometry(program.name(), config, options, device);
  shape.groups = config.groups;
  shape.threads = threads_for(program, config, options);
  shape.slots = config.threadgroup_memory;
  shape.threadgroup_bytes =
      checked_threadgroup_bytes(program.name(), program.analysis(), shape.slots, device);
  return config.groups.count() != 0;
}

std::shared_ptr<const Program> program_for(const detail::Call& call, const Launch& config) {
  const Device device = runtime::launch_device(config);
  const MemoLoan memo;
  if (const Memo::Recent* recent = memo->find(call, config.options, device, Effort::look))
    return recent->program;
  return on_own_stack([&] {
    const std::shared_ptr<Program> first = first_program(call, config.options, device);
    const std::shared_ptr<Program> general = general_program(*first, Effort::look);
    return general ? general : completed(first, call.block, Effort::compile);
  });
}

void launch(const detail::Call& call, const Launch& config, const Compiled* compiled) {
  const Device device = runtime::launch_device(config);
  const CompileOptions& options = compiled != nullptr ? compiled->options : config.options;
  const MemoLoan memo;
  Attempt attempt{call, config, options, device, memo->binding, memo->facts};
  if (sketching_threads.load(std::memory_order_relaxed) > 0) divert_to_sketch(attempt);
  if (memo->ships) [[unlikely]] {
    on_own_stack([&] { ship_and_run(attempt, [&] { run(attempt, *memo, compiled); }); });
  } else {
    run(attempt, *memo, compiled);
  }
}

}  // namespace ingot::launcher
