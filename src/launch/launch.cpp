#include "launch/launch.hpp"

#include "launch/binding.hpp"
#include "launch/checks.hpp"
#include "launch/facts.hpp"
#include "launch/listing.hpp"
#include "runtime/text.hpp"

namespace ingot {
namespace launcher {
namespace {

/// Facts whose vectors keep their room from one launch on this thread to the next. A launch may
/// come after the thread's destructors have run, or from inside another, and then has facts of its
/// own.
class ReusedFacts {
 public:
  ReusedFacts() {
    if (Spare* spare = thread_spare()) facts = std::move(spare->facts);
  }
  ReusedFacts(const ReusedFacts&) = delete;
  ReusedFacts& operator=(const ReusedFacts&) = delete;
  ~ReusedFacts() {
    if (Spare* spare = thread_spare()) spare->facts = std::move(facts);
  }

  compiler::Facts facts;

 private:
  struct Spare {
    compiler::Facts facts;
    ~Spare() { ended = true; }
  };

  static Spare* thread_spare() {
    if (ended) return nullptr;
    thread_local Spare spare;
    return &spare;
  }

  static constinit inline thread_local bool ended = false;
};

void check_variant(const Program& program, const Variant& variant, const Launch& config) {
  if (variant.executable == nullptr) {
    refuse_launch(program.name(), "it is compiled for sm_" +
                                      std::to_string(variant.target.architecture) +
                                      ", and would run on " + runtime::describe(variant.device) +
                                      ". Leave out CompileOptions::target to launch it.");
  }
  if (config.threads.count() > variant.max_threads) {
    refuse_launch(program.name(), "a group has " + std::to_string(config.threads.count()) +
                                      " threads, but the kernel's registers limit it to " +
                                      std::to_string(variant.max_threads) +
                                      ". Use fewer threads, or compile it with max_threads.");
  }
}

}  // namespace

void launch(const detail::Call& call, const Launch& config, const Compiled* compiled) {
  const Device device = runtime::launch_device(config);
  const CompileOptions& options = compiled != nullptr ? compiled->options : config.options;
  const std::shared_ptr<Program> program = find_program(call, options);
  const std::string& name = program->name();

  runtime::Dispatch dispatch;
  ReusedFacts reused;
  compiler::Facts& facts = reused.facts;
  dispatch.is_range = call.rank > 0;
  if (dispatch.is_range) {
    dispatch.range = checked_range(name, call, config);
    if (dispatch.range.x == 0 || dispatch.range.y == 0 || dispatch.range.z == 0) return;
    observe_range(facts, dispatch.range, call.rank, device.is_gpu());
  } else {
    check_geometry(name, config, options, device);
    dispatch.groups = config.groups;
    dispatch.threads = config.threads;
    dispatch.slots = config.threadgroup_memory;
    dispatch.threadgroup_bytes =
        checked_threadgroup_bytes(name, program->analysis(), dispatch.slots, device);
    if (config.groups.count() == 0) return;
    observe_groups(facts, config.groups, config.threads);
  }

  const Binding binding(*program, call, device, config.resources);
  observe_arguments(facts, program->analysis(), binding, device.is_gpu());
  const bool ready = compiled != nullptr && compiled->program == program &&
                     compiled->variant->device == device &&
                     satisfies(facts, compiled->variant->facts);
  const std::shared_ptr<const Variant> variant =
      ready ? compiled->variant : program->variant(device, facts);
  capture(*program, variant->facts, variant->target);
  check_variant(*program, *variant, config);

  dispatch.executable = variant->executable;
  dispatch.block = binding.block();
  dispatch.uses = binding.uses();
  runtime::enqueue(dispatch, config);
}

}  // namespace launcher

void detail::launch_call(const Call& call, const Launch& config) {
  launcher::launch(call, config, nullptr);
}

}  // namespace ingot
