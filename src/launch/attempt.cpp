#include "launch/attempt.hpp"

#include "launch/checks.hpp"
#include "launch/facts.hpp"
#include "launch/launch.hpp"
#include "launch/listing.hpp"
#include "launch/loan/loan.hpp"
#include "runtime/device/backend.hpp"

namespace ingot::launcher {
namespace {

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

void initialize_static_locals(const Program& program) {
  for (const compiler::CopiedGlobal& global : program.analysis().globals) {
    if (!global.is_initializer()) continue;
    try {
      reinterpret_cast<void (*)()>(
          const_cast<std::byte*>(program.host_address(global.from, nullptr)))();
    } catch (...) {
      continue;  // It matters only to a thread that reaches the variable, and that one fails.
    }
  }
}

}  // namespace

// Every launch passes through both.
[[gnu::always_inline]] bool Attempt::observe(const Program& program, bool coalesces) {
  if (!check_shape(program, call, config, options, device, dispatch)) return false;
  if (dispatch.is_range) {
    observe_range(facts, dispatch.range, call.rank, coalesces);
    if (!coalesces && program.analysis().loops) observe_scarcity(facts, dispatch.range, device);
  } else {
    observe_groups(facts, dispatch.groups, dispatch.threads);
  }
  initialize_static_locals(program);
  binding.bind(program, call, device, config.resources);
  observe_arguments(facts, program.analysis(), binding, coalesces);
  return true;
}

[[gnu::always_inline]] void Attempt::submit(const Program& program, const Variant& variant) {
  capture(program, variant.facts, variant.target);
  check_variant(program, variant, dispatch.threads);
  dispatch.executable = variant.executable;
  dispatch.block = binding.block();
  dispatch.uses = binding.uses();
  const auto enqueue = [&] { runtime::enqueue(device, std::move(dispatch), config); };
  if (program.borrows()) [[unlikely]] {
    binding.loan().run(program, config, dispatch, &enqueue);
  } else {
    enqueue();
  }
}

std::shared_ptr<Program> Attempt::settle(const std::shared_ptr<Program>& first, bool coalesces,
                                         const std::function<void(Program&)>& visit) {
  bool runs = true;
  const auto bind = [&](Program& next) -> const Findings* {
    if (visit) visit(next);
    runs = observe(next, coalesces);
    return runs && next.borrows() ? &binding.loan().findings() : nullptr;
  };
  const auto program = settled(first, call.block, std::ref(bind));
  return runs ? program : nullptr;
}

}  // namespace ingot::launcher
