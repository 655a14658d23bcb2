#include "launch/launch.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "base/settings.hpp"
#include "compiler/units.hpp"
#include "launch/background.hpp"
#include "launch/binding.hpp"
#include "launch/checks.hpp"
#include "launch/facts.hpp"
#include "launch/listing.hpp"
#include "runtime/device/backend.hpp"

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
    std::shared_ptr<Program> program =
        completed(first_program(call, options, device), call.block, effort);
    if (!program) return nullptr;
    // A pinned function may lie in a global variable.
    const bool pinned = !program->request().functions.empty();
    if (program != recent.program) recent.variant = nullptr;
    recent = {pinned ? nullptr : call.source,
              unloads,
              device,
              options,
              targets::choose(device, options.target).coalesces,
              std::move(program),
              recent.variant};
    return &recent;
  }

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

void check_variant(const Program& program, const Variant& variant, Dim3 threads) {
  if (variant.executable == nullptr) {
    refuse_launch(program.name(), "it is compiled for " + variant.target.name() +
                                      ", and would run on " + runtime::describe(variant.device) +
                                      ". Leave out CompileOptions::target to launch it.");
  }
  if (threads.count() > variant.max_threads) {
    refuse_launch(program.name(), "a group has " + std::to_string(threads.count()) +
                                      " threads, but the kernel's registers limit it to " +
                                      std::to_string(variant.max_threads) +
                                      ". Use fewer threads, or compile it with max_threads.");
  }
}

/// One launch, as some program sees it.
class Attempt {
 public:
  Attempt(const detail::Call& call, const Launch& config, const CompileOptions& options,
          Device device, Memo& memo)
      : call_(call), config_(config), options_(options), device_(device), memo_(memo) {}

  /// Checks and binds it, and puts its facts in the memo. Returns whether there is anything to run.
  bool observe(const Program& program, bool coalesces) {
    if (!check_shape(program, call_, config_, options_, device_, dispatch_)) return false;
    if (dispatch_.is_range) {
      observe_range(memo_.facts, dispatch_.range, call_.rank, coalesces);
    } else {
      observe_groups(memo_.facts, dispatch_.groups, dispatch_.threads);
    }
    memo_.binding.bind(program, call_, device_, config_.resources);
    observe_arguments(memo_.facts, program.analysis(), memo_.binding, coalesces);
    return true;
  }

  /// After `observe` with the same program.
  void submit(const Program& program, const Variant& variant) {
    capture(program, variant.facts, variant.target);
    check_variant(program, variant, dispatch_.threads);
    dispatch_.executable = variant.executable;
    dispatch_.block = memo_.binding.block();
    dispatch_.uses = memo_.binding.uses();
    runtime::enqueue(device_, std::move(dispatch_), config_);
  }

  /// Submits a variant that gives the same bits as the launch's own, and has that compiled in the
  /// background. `own` is its program, if that is analysed. Returns whether it could.
  [[gnu::noinline]] bool substitute(const std::shared_ptr<Program>& own) {
    if (!may_substitute(options_, device_, config_)) return false;
    const bool forced = settings().compiling == Compiling::general;
    const Effort effort = forced ? Effort::compile : Effort::look;
    const std::shared_ptr<Program> first = first_program(call_, options_, device_);
    std::shared_ptr<Program> program = own;
    std::shared_ptr<const Variant> variant = forced ? nullptr : find_other(own, effort);
    const abi::Facts own_facts = memo_.facts;
    if (!variant) variant = find_other(program = general_program(*first, effort), effort);
    if (!variant && forced) variant = find_other(program = own, effort);
    if (!variant) return false;

    const Index threads = dispatch_.is_range ? dispatch_.range.count()
                                             : std::min(dispatch_.groups.count(), Index{1} << 40U) *
                                                   dispatch_.threads.count();
    const Substitution launch{device_, threads, memo_.binding.block(),
                              own ? own_facts : memo_.facts};
    if (!forced && !(own ? order_variant(own, launch) : order_program(*first, program, launch)))
      return false;
    submit(*program, *variant);
    return true;
  }

  /// Compiles the launch's own variant, and leaves the launch observed for it.
  [[gnu::noinline]] std::shared_ptr<const Variant> wait_for(const std::shared_ptr<Program>& program,
                                                            bool coalesces) {
    observe(*program, coalesces);
    auto variant = program->variant(device_, memo_.facts);
    if (may_substitute(options_, device_, config_))
      prepare_general(*first_program(call_, options_, device_), program, device_, memo_.facts);
    return variant;
  }

 private:
  std::shared_ptr<const Variant> find_other(const std::shared_ptr<Program>& program,
                                            Effort effort) {
    if (!program) return nullptr;
    try {
      if (!observe(*program, targets::choose(device_).coalesces) ||
          !program->analysis().variants_agree) {
        return nullptr;
      }
      auto variant =
          effort == Effort::look ? program->other_variant(device_, memo_.facts) : nullptr;
      if (!variant) variant = program->general_variant(device_, memo_.facts, effort);
      return variant && dispatch_.threads.count() <= variant->max_threads ? variant : nullptr;
    } catch (const LaunchError&) {
      return nullptr;  // The launch's own program decides, which may use less.
    } catch (const CompileError&) {
      return nullptr;
    }
  }

  const detail::Call& call_;
  const Launch& config_;
  const CompileOptions& options_;
  Device device_;
  Memo& memo_;
  runtime::Dispatch dispatch_;
};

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
  const std::shared_ptr<Program> first = first_program(call, config.options, device);
  std::shared_ptr<Program> general = general_program(*first, Effort::look);
  return general ? general : completed(first, call.block, Effort::compile);
}

void launch(const detail::Call& call, const Launch& config, const Compiled* compiled) {
  const Device device = runtime::launch_device(config);
  const CompileOptions& options = compiled != nullptr ? compiled->options : config.options;
  const MemoLoan memo;
  Attempt attempt(call, config, options, device, *memo);
  Memo::Recent* found = memo->find(call, options, device, Effort::look);
  if (found == nullptr && attempt.substitute(nullptr)) return;
  Memo::Recent& recent =
      found != nullptr ? *found : *memo->find(call, options, device, Effort::compile);
  if (const Index bytes =
          room_to_make(recent.program->analysis(), config.threadgroup_memory, device)) {
    // No later launch may take this entry for the kernel's usual one.
    recent = {
        nullptr, 0, device, options, recent.coalesces, find_program(call, options, device, bytes),
        nullptr};
  }
  const std::shared_ptr<Program>& program = recent.program;
  if (settings().compiling == Compiling::general && attempt.substitute(program)) return;
  if (!attempt.observe(*program, recent.coalesces)) return;
  const abi::Facts& facts = memo->facts;
  if (compiled != nullptr && compiled->program == program && compiled->variant->device == device &&
      satisfies(facts, compiled->variant->facts)) {
    attempt.submit(*program, *compiled->variant);
    return;
  }
  if (!recent.variant || recent.variant->device != device || recent.variant->facts != facts) {
    recent.variant = program->variant(device, facts, Effort::look);
    if (!recent.variant && attempt.substitute(program)) return;
    if (!recent.variant) recent.variant = attempt.wait_for(program, recent.coalesces);
  }
  attempt.submit(*program, *recent.variant);
}

}  // namespace ingot::launcher
