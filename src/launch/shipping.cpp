#include "launch/shipping.hpp"

#include <cstdio>
#include <set>

#include "base/settings.hpp"
#include "launch/checks.hpp"
#include "launch/facts.hpp"

namespace ingot::launcher {
namespace {

/// Null if the run ships for another.
const targets::Target* shipped_target(Device device, const CompileOptions& options) {
  const targets::Target& target = targets::choose(device, options.target);
  const bool runs = target.device || target.understudy != nullptr;
  return runs && target.name() == settings().ship ? &target : nullptr;
}

/// A launch reads each analysis on the way to the complete one.
std::shared_ptr<Program> ship_analyses(std::shared_ptr<Program> program, const void* block) {
  for (const Program* last = nullptr; program.get() != last;) {
    program->ship_analysis();
    last = program.get();
    program = program->next(block, Effort::compile);
  }
  return program;
}

void ship_general(Program& first, std::shared_ptr<Program> program, const targets::Target& target,
                  Device device, Dim3 threads) {
  if (!program->analysis().variants_agree || program->borrows() ||
      program->request().options.opt_level == 0)
    return;
  if (std::shared_ptr<Program> general = general_program(first, Effort::compile)) {
    general->ship_analysis();
    program = std::move(general);
  }
  program->ship_variant(target, device,
                        general_facts(program->request(), program->analysis(), threads));
}

/// The keys of the programs that an understudy could not compile.
class Unplayable {
 public:
  bool contains(const std::string& key) {
    const std::scoped_lock lock(mutex_);
    return keys_.contains(key);
  }
  void add(const Program& program) {
    const std::scoped_lock lock(mutex_);
    if (keys_.empty()) {
      std::fprintf(stderr,
                   "ingot: warning: kernel '%s' needs a real %s. Such kernels are shipped but not "
                   "run, so this run's results are not valid.\n",
                   program.name().c_str(), settings().ship.c_str());
    }
    keys_.insert(program.key());
  }

 private:
  std::mutex mutex_;
  std::set<std::string> keys_;
};

}  // namespace

void ship_and_run(Attempt& attempt, const std::function<void()>& run) {
  const auto& [call, config, options, device, binding, facts, dispatch] = attempt;
  const targets::Target* target = shipped_target(device, options);
  if (target == nullptr) {
    run();
    return;
  }
  const std::shared_ptr<Program> first = first_program(call, options, device, 0, target);
  std::shared_ptr<Program> program = ship_analyses(first, call.block);
  if (const Index bytes = room_to_make(program->analysis(), config.threadgroup_memory, device)) {
    program = ship_analyses(first_program(call, options, device, bytes, target), call.block);
  }
  program = attempt.settle(program, target->coalesces, &Program::ship_analysis);
  if (!program) return;
  program->ship_variant(*target, device, facts);
  ship_general(*first, program, *target, device, facts.threads);

  static Unplayable unplayable;
  if (unplayable.contains(program->key())) return;
  try {
    run();
  } catch (const CompileError&) {
    if (target->understudy == nullptr) throw;
    unplayable.add(*program);
  }
}

void ship_kernel(const detail::Call& call, const CompileOptions& options, Device device,
                 const std::function<abi::Facts(const Program&, bool coalesces)>& facts_of) {
  const targets::Target* target = shipped_target(device, options);
  if (target == nullptr) return;
  const auto program = ship_analyses(first_program(call, options, device, 0, target), call.block);
  program->ship_variant(*target, device, facts_of(*program, target->coalesces));
}

void ship_sketch(const Sketch& launch) {
  const targets::Target* target = shipped_target(launch.device, {});
  if (target == nullptr) return;
  const std::shared_ptr<Program> program = ship_analyses(launch.first, launch.block.data());
  program->ship_variant(*target, launch.device, launch.facts_for(*program));
}

}  // namespace ingot::launcher
