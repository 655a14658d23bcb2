// Lowers a kernel to a function that runs groups on one core of this machine.

#include "compiler/generator.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>

#include <mutex>

#include "abi/launch.hpp"
#include "base/embed.hpp"
#include "compiler/analysis/checks.hpp"
#include "compiler/ir.hpp"
#include "compiler/optimize.hpp"
#include "compiler/passes/long_double.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/primitives.hpp"
#include "compiler/session.hpp"
#include "targets/cpu/codegen/generate.hpp"
#include "targets/cpu/codegen/hidden_freezes.hpp"
#include "targets/cpu/codegen/host.hpp"
#include "targets/cpu/codegen/machine_passes.hpp"
#include "targets/cpu/codegen/passes.hpp"
#include "targets/cpu/codegen/strategy.hpp"
#include "targets/cpu/codegen/vector_maths.hpp"

namespace ingot::compiler {
namespace {

INGOT_EMBED(cpu_builtins, INGOT_BITCODE)

using namespace llvm;

constexpr const char* host_triple = "x86_64-unknown-linux-gnu";

const llvm::Target& start_x86() {
  LLVMInitializeX86TargetInfo();
  LLVMInitializeX86Target();
  LLVMInitializeX86TargetMC();
  LLVMInitializeX86AsmPrinter();
  add_machine_passes();
  // LLVM would turn a loop's minimum or choice back into a branch, which data make hard to predict.
  set_option("x86-cmov-converter", "false");
  std::string error;
  return *TargetRegistry::lookupTarget(Triple(host_triple), error);
}

/// The host's features without those that its processor's name settles already. LLVM reads the list
/// three times in each compilation, and searches all that it knows for each entry.
std::string telling_features(const llvm::Target& x86) {
  const std::unique_ptr<MCSubtargetInfo> processor(
      x86.createMCSubtargetInfo(Triple(host_triple), cpu::host().name, ""));
  const ArrayRef<SubtargetFeatureKV> known = processor->getAllProcessorFeatures();
  SubtargetFeatures telling;
  for (const StringRef flag : split(cpu::host().features, ',')) {
    const StringRef name = SubtargetFeatures::StripFlag(flag);
    const SubtargetFeatureKV* feature = lower_bound(known, name);
    if (feature == known.end() || name != feature->Key ||
        processor->hasFeature(feature->Value) == SubtargetFeatures::isEnabled(flag)) {
      continue;
    }
    processor->ApplyFeatureFlag(flag);  // One feature may bring others, or take them away.
    telling.AddFeature(flag);
  }
  return telling.getString();
}

std::unique_ptr<TargetMachine> make_machine(int opt_level, const Module& /*module*/) {
  static const llvm::Target& x86 = start_x86();
  static std::string own_features;
  static std::once_flag once;
  const bool is_level = cpu::host().features.empty();
  if (!is_level) std::call_once(once, [] { own_features = telling_features(x86); });
  const StringRef features = is_level ? "" : StringRef(own_features);
  TargetOptions options;
  // A short loop that straddles two cache lines can take half as long again.
  options.LoopAlignment = 64;
  return std::unique_ptr<TargetMachine>(x86.createTargetMachine(
      Triple(host_triple), cpu::host().name, features, options, Reloc::PIC_, CodeModel::Small,
      opt_level == 0 ? CodeGenOptLevel::None : CodeGenOptLevel::Default));
}

SmallVector<CallInst*> calls_where(Function& function,
                                   function_ref<bool(const CallInst&)> matches) {
  SmallVector<CallInst*> calls = all_of_kind<CallInst>(function);
  erase_if(calls, [&](const CallInst* call) { return !matches(*call); });
  return calls;
}

/// A group runs on one core, so only what other groups can see needs the processor's atomics.
void relax_atomics(Function& function) {
  const SyncScope::ID group = function.getContext().getOrInsertSyncScopeID(threadgroup_scope);
  for (Instruction* instruction : all_of_kind<Instruction>(function)) {
    if (!instruction->isAtomic()) continue;
    const auto scope = getAtomicSyncScopeID(instruction);
    if (scope == group || scope == SyncScope::SingleThread) {
      make_plain(*instruction);
    } else {
      setAtomicSyncScopeID(instruction, SyncScope::System);
    }
  }
}

/// LLVM describes the processor anew for each setting of these, which costs as much as optimising a
/// small kernel. So a thread's code has its kernel's from the start.
void use_whole_registers(Function& function) {
  for (const char* name : {"prefer-vector-width", "min-legal-vector-width"}) {
    function.addFnAttr(name, std::to_string(cpu::host().vector_bits));
  }
}

void optimize_thread(Function& entry, const Variant& variant) {
  constexpr Unrolling unrolling{
      .for_speed = {}, .for_registers = {1000, 2000}, .register_bytes = 256};
  const int level = variant.request.options.opt_level;
  use_whole_registers(entry);
  optimize(*entry.getParent(), level, variant.machine);
  if (level >= 2 && mark_short_loops(entry, unrolling)) {
    optimize(*entry.getParent(), level, variant.machine);
  }
  thaw_values(entry);  // Unrolling has turned private arrays into values.
  widen_bfloat(entry);
}

/// The passes that follow once the thread's code is inside its driver.
void optimize_kernel(Function& kernel, const Variant& variant, const Binary& binary,
                     bool lanes_lose) {
  Module& module = *kernel.getParent();
  const int level = variant.request.options.opt_level;
  const auto run = [&](StringRef passes) { run_passes(module, passes, &variant.machine); };
  const HiddenFreezes hidden(module);
  run(driver_passes);
  if (level == 0) return;
  run("early-cse<memssa>");
  combine_instructions(module, &variant.machine);
  run("jump-threading,adce,loop(loop-deletion),loop-mssa(loop-rotate,licm),simplifycfg");
  // A thread that runs alone may have loops worth vectorising.
  // Not if it is mostly calls: the search for pairs among its wide phis would take minutes.
  if (binary.lanes == 1 && level >= 2 && !is_softened(module)) {
    offer_vector_maths(kernel);
    run("loop(indvars)");
    // If it has none, the only loop is the one over the threads.
    if (!lanes_lose || binary.cost == ~0U) {
      mark_narrow_loops(kernel);
      run("loop-vectorize,loop-load-elim");
    }
    combine_instructions(module, &variant.machine);
    run("simplifycfg,slp-vectorizer,vector-combine,loop-unroll<O3>,loop-mssa(licm)");
  }
  combine_instructions(module, &variant.machine);
  run("sink");
  if (binary.lanes == 1) shorten_chains(kernel);
}

/// What counts in the kernel's cost, though threads do not spend it: failures, and reading the
/// block, which a task does once.
std::uint32_t unspent_cost(Function& entry) {
  return count_if(instructions(entry), [&](const Instruction& instruction) {
    const Value* address = getPointerOperand(&instruction);
    return leads_to_failure(instruction.getParent()) ||
           (address != nullptr && address->stripInBoundsConstantOffsets() == entry.getArg(0));
  });
}

Function& lower(Function& entry, const Variant& variant, Binary& binary) {
  Module& module = *entry.getParent();
  const bool range = variant.request.rank > 0;
  const int level = variant.request.options.opt_level;
  binary.spins = !calls_to(module, primitive::yield).empty();
  for (const AllocaInst* variable : all_of_kind<AllocaInst>(entry)) {
    binary.private_bytes += lane_bytes(*variable);
  }

  const std::uint32_t unspent = binary.cost == ~0U ? 0 : unspent_cost(entry);
  const Vectorized chosen = apply_strategy(entry, variant, binary);
  Function& body = chosen.function;
  for (Function& function : module) relax_atomics(function);
  if (calls_to(module, primitive::record_failure).size() > 32) call_on_failure(body);
  if (binary.lanes > 1 && body.size() > 500) promote_variables(body);
  const SmallVector<CallInst*> points = [&] {
    const auto suspends = [&](const CallInst& call) {
      return role_of(call) == Role::barrier || role_of(call) == Role::simd ||
             (callee_name(call) == primitive::yield && !range);
    };
    if (binary.lanes > 1 && calls_where(body, suspends).empty()) {
      run_passes(module, "mem2reg");
    } else if (binary.lanes > 1) {
      run_passes(module, "sroa,early-cse");
      combine_instructions(module);
      run_passes(module, "simplifycfg,adce,lcssa");
    }
    return calls_where(body, suspends);
  }();
  const Frame frame = make_resumable(body, points);
  binary.suspends = frame.suspends;
  binary.frame_bytes = frame.bytes;

  const bool shares = binary.suspends || !calls_to(module, primitive::threadgroup_base).empty();
  const char* driver = shares || binary.linear_lanes ? "cpu_run_groups" : "cpu_run_rows";
  if (range) driver = variant.request.rank == 1 ? "cpu_run_line" : "cpu_run_range";
  const bool light = binary.lanes > 1 && !chosen.has_fast_form && binary.cost <= 200 && level >= 2;
  binary.cost -= std::min(unspent, binary.cost);
  const bool may_wait_in_vain = !calls_to(module, primitive::waits_in_vain).empty();
  bind_builtins(body, "cpu_");
  const Dim3 size = variant.facts.knows_threads() ? variant.facts.threads : Dim3(0, 0, 0);
  Function& kernel = link_driver(module, cpu_builtins(), driver,
                                 {binary.lanes, static_cast<std::int64_t>(frame.bytes),
                                  binary.suspends ? 1 : 0, binary.linear_lanes ? 1 : 0, size.x,
                                  size.y, size.z, light ? 1 : 0, may_wait_in_vain ? 1 : 0});
  LLVMContext& context = module.getContext();
  kernel.setAttributes({});
  kernel.setDoesNotThrow();
  // Every resumption goes through one switch, and an indirect jump costs more than a few tests.
  if (binary.suspends) kernel.addFnAttr("no-jump-tables", "true");
  use_whole_registers(kernel);
  kernel.getArg(1)->addAttr(Attribute::NoAlias);
  kernel.getArg(1)->addAttr(Attribute::ReadOnly);
  kernel.getArg(1)->addAttr(Attribute::getWithAlignment(context, Align(abi::block_alignment)));
  kernel.getArg(1)->addAttr(
      Attribute::getWithDereferenceableBytes(context, variant.analysis.block_size));

  optimize_kernel(kernel, variant, binary, chosen.lanes_lose);
  call_vector_maths(kernel);
  if (variant.machine.getMCSubtargetInfo()->checkFeatures("+fma")) inline_vector_maths(kernel);
  for (Function& function : module) fence_wide_products(function);
  return kernel;
}

}  // namespace

}  // namespace ingot::compiler

namespace ingot {

abi::Binary cpu::generate(const compiler::Request& request, const compiler::Analysis& analysis,
                          const abi::Facts& facts, const compiler::Observer& observer) {
  using namespace compiler;
  return build(request, analysis, facts,
               {make_machine, optimize_thread, lower, false, expand_short_copies}, observer);
}

}  // namespace ingot
