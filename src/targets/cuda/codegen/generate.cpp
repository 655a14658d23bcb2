// Lowers a kernel to PTX.

#include "compiler/generator.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>

#include <mutex>

#include "abi/launch.hpp"
#include "base/embed.hpp"
#include "compiler/analysis/checks.hpp"
#include "compiler/ir.hpp"
#include "compiler/libm.hpp"
#include "compiler/optimize.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/primitives.hpp"
#include "targets/cuda/codegen/generate.hpp"
#include "targets/cuda/codegen/passes.hpp"

namespace ingot::compiler {
namespace {

INGOT_EMBED(cuda_builtins, INGOT_BITCODE)

using namespace llvm;

/// Every driver takes 4 KiB of parameters.
constexpr std::size_t most_parameter_bytes = 4096 - 256;
static_assert(sizeof(abi::LaunchHeader) <= 256);

std::unique_ptr<TargetMachine> make_machine(const cuda::Chip& chip, int opt_level,
                                            const Module& module) {
  static std::once_flag once;
  std::call_once(once, [] {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
  });
  const Triple triple("nvptx64-nvidia-cuda");
  const cuda::Generation generation = generation_of(chip);
  const bool particular = matrix_unit_of(chip) == detail::MatrixUnit::warpgroup &&
                          !calls_to(module, primitive::matrix_wait).empty();
  std::string error;
  return std::unique_ptr<TargetMachine>(
      TargetRegistry::lookupTarget(triple, error)
          ->createTargetMachine(
              triple, "sm_" + std::to_string(generation.architecture) + (particular ? "a" : ""),
              "+ptx" + std::to_string(generation.ptx_version), TargetOptions(), std::nullopt,
              std::nullopt, opt_level == 0 ? CodeGenOptLevel::Less : CodeGenOptLevel::Aggressive));
}

/// LLVM 22 drops the order of a read-modify-write, so fences carry it.
void order_atomics(Function& entry) {
  for (Instruction* instruction : all_of_kind<Instruction>(entry)) {
    if (!instruction->isAtomic()) continue;
    auto* update = dyn_cast<AtomicRMWInst>(instruction);
    if (getAtomicSyncScopeID(instruction) == SyncScope::SingleThread) {
      make_plain(*instruction);
    } else if (update != nullptr && update->getOrdering() != AtomicOrdering::Monotonic) {
      const AtomicOrdering ordering = update->getOrdering();
      const bool sequential = ordering == AtomicOrdering::SequentiallyConsistent;
      if (isReleaseOrStronger(ordering)) {
        IRBuilder<>(update).CreateFence(sequential ? ordering : AtomicOrdering::Release,
                                        update->getSyncScopeID());
      }
      if (isAcquireOrStronger(ordering)) {
        IRBuilder<>(update->getNextNode())
            .CreateFence(AtomicOrdering::Acquire, update->getSyncScopeID());
      }
      update->setOrdering(AtomicOrdering::Monotonic);
    }
  }
}

/// A call costs registers, but a copy of the code at each of many checks costs ptxas time. This
/// comes last, or LLVM would merge the copies and choose among their arguments where nothing fails.
void inline_few_failures(Function& kernel) {
  constexpr unsigned most_copies = 48;
  Function* record = kernel.getParent()->getFunction("cuda_write_failure");
  if (record == nullptr || record->getNumUses() > most_copies) return;
  record->removeFnAttr(Attribute::NoInline);
  flatten(kernel);
}

void pass_by_value(Argument& parameter, std::uint64_t bytes, std::uint64_t alignment) {
  LLVMContext& context = parameter.getContext();
  parameter.addAttr(
      Attribute::getWithByValType(context, ArrayType::get(Type::getInt8Ty(context), bytes)));
  parameter.addAttr(Attribute::getWithAlignment(context, Align(alignment)));
  parameter.addAttr(Attribute::get(context, "nvvm.grid_constant"));
}

/// A launch may give a `parallel_for` smaller groups, unless a thread takes several indices.
bool has_fixed_groups(const Variant& variant, const Binary& binary) {
  return variant.facts.knows_threads() &&
         (variant.request.rank == 0 || binary.range_tile != binary.range_threads);
}

void make_kernel(Function& kernel, const Variant& variant, Binary& binary) {
  kernel.setAttributes({});
  kernel.setCallingConv(CallingConv::PTX_Kernel);
  kernel.setConvergent();
  kernel.setDoesNotThrow();
  for (Argument& parameter : kernel.args()) {
    parameter.addAttr(Attribute::NoAlias);
    parameter.addAttr(Attribute::ReadOnly);
  }
  pass_by_value(*kernel.getArg(0), sizeof(abi::LaunchHeader), alignof(abi::LaunchHeader));
  const bool has_workspace = binary.private_bytes > 0;
  if (has_workspace) kernel.getArg(1)->removeAttr(Attribute::ReadOnly);
  binary.block_in_memory = has_workspace || variant.analysis.block_size > most_parameter_bytes;
  if (!binary.block_in_memory) {
    // No more than 16. LLVM would add small offsets with `or`, but ptxas counts a parameter's
    // address from a base that has only that alignment.
    pass_by_value(*kernel.getArg(1), variant.analysis.block_size, 16);
  }

  // Knowing the group size, ptxas picks a register count with which such a group can be launched.
  const Dim3 size = variant.facts.threads;
  if (has_fixed_groups(variant, binary)) {
    kernel.addFnAttr("nvvm.reqntid", std::to_string(size.x) + "," + std::to_string(size.y) + "," +
                                         std::to_string(size.z));
  } else if (variant.facts.knows_threads()) {
    kernel.addFnAttr("nvvm.maxntid", std::to_string(size.count()));
  } else if (const auto& most = variant.request.options.max_threads) {
    kernel.addFnAttr("nvvm.maxntid", std::to_string(*most));
  }
  for (GlobalVariable& variable : kernel.getParent()->globals()) {
    if (variable.isDeclaration()) {
      variable.setAlignment(Align(abi::threadgroup_alignment));
    } else {
      variable.setName("constant");  // PTX takes fewer names than C++ does.
    }
  }
}

/// Exact quotients and roots are calls too, once ptxas has expanded them.
bool makes_a_call(const Instruction& instruction) {
  if (instruction.isIntDivRem())
    return instruction.getType()->isIntegerTy(64) && !isa<Constant>(instruction.getOperand(1));
  const auto* call = dyn_cast<CallInst>(&instruction);
  const StringRef name = callee_name(instruction);
  if (instruction.getOpcode() == Instruction::FDiv || name.starts_with("llvm.sqrt"))
    return instruction.getType()->isDoubleTy() || !instruction.hasApproxFunc();
  return call != nullptr && !call->isInlineAsm() &&
         (!name.starts_with("llvm.") || name.starts_with("llvm.nvvm.sqrt.rn") ||
          name.starts_with("llvm.nvvm.div.rn") || name.starts_with("llvm.nvvm.rcp.rn") ||
          name == "llvm.nvvm.sqrt.f");
}

/// Comes last, since optimisation may find that no copy or product is reached.
void describe_copies(Function& kernel, Binary& binary) {
  // The driver's linker compiles each function apart. In one that makes a call, if only to divide,
  // it then waits after every wgmma and places registers worse.
  binary.loads_as_text =
      has_lowered(kernel, {primitive::copy_async, primitive::copy_commit, primitive::copy_wait,
                           primitive::copy_chunk, primitive::matrix_wait});
  // Any other kernel that makes a call needs about a dozen registers more. A light one has them.
  binary.loads_as_text |= binary.cost > 160 && any_of(instructions(kernel), makes_a_call);
  binary.starts_early = !binary.block_in_memory && has_lowered(kernel, {primitive::follow_launch});
  // The copy engine wants its descriptors, which lie in the block, on 64 bytes. This attribute only
  // changes how the parameter is declared, so LLVM still assumes what `make_kernel` told it.
  if (!binary.block_in_memory && has_lowered(kernel, {primitive::copy_chunk})) {
    kernel.addParamAttr(1, Attribute::getWithStackAlignment(kernel.getContext(), Align(64)));
  }
  if (has_lowered(kernel, {primitive::pair_barrier})) kernel.addFnAttr("nvvm.cluster_dim", "2,1,1");
}

/// The loads from arrays that the kernel also writes.
std::size_t loads_in_place(Function& entry) {
  SmallPtrSet<const Value*, 8> written;
  for (const StoreInst* store : all_of_kind<StoreInst>(entry)) {
    written.insert(getUnderlyingObject(store->getPointerOperand(), 0));
  }
  return count_if(all_of_kind<LoadInst>(entry), [&](const LoadInst* load) {
    return written.contains(getUnderlyingObject(load->getPointerOperand(), 0));
  });
}

/// Unrolling pays only where a thread does little, and there are threads to spare. Neighbouring
/// rows often share loads, which pays for more. But a row that is updated in place must be stored
/// before the next is loaded, so a thread that has enough loads in flight would only lose by it.
std::int64_t steps_for(Function& entry, const Variant& variant, const Binary& binary) {
  const bool rows = variant.request.rank > 1;
  const std::uint32_t most = rows ? 320 : 160;
  const bool light = binary.cost <= most && variant.request.options.opt_level >= 2;
  if (rows && loads_in_place(entry) >= 8) return 1;
  // Each step has its own copy of the variables.
  if (local_bytes(*entry.getParent()) > 4096) return 1;
  return variant.facts.large_range && light ? 4 : 1;
}

/// Lets the steps of a thread load each extent once, although a failure may lie between them.
void share_block_loads(Function& entry) {
  for (LoadInst* load : all_of_kind<LoadInst>(entry)) {
    if (load->isSimple() && getUnderlyingObject(load->getPointerOperand()) == entry.getArg(0))
      load->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(entry.getContext(), {}));
  }
}

/// Clang sends a `break` through the end of the loop's body, which LLVM would then make on every
/// trip. Threads that meet others keep the paths that they were written with.
void thread_breaks(Function& entry) {
  if (cost_of(entry) == ~0U && all_of(entry, may_be_copied))
    run_passes(*entry.getParent(), "jump-threading");
}

void optimize_thread(const cuda::Chip& chip, Function& entry, const Variant& variant) {
  constexpr Unrolling unrolling{
      .for_speed = {1000, 6000}, .for_registers = {16'000, 60'000}, .register_bytes = 1024};
  const int level = variant.request.options.opt_level;
  const cuda::Generation generation = generation_of(chip);
  lower_matrices(entry, generation.architecture);
  fuse_flushed_exp2(entry);
  if (generation.architecture >= 90 && generation.ptx_version >= 81) merge_atomic_adds(entry);
  if (level >= 2) thread_breaks(entry);
  // Unrolling an outer loop can give the loops inside it constant trip counts.
  int rounds = 0;
  do {
    optimize(*entry.getParent(), level, variant.machine);
  } while (level >= 2 && ++rounds <= 3 && mark_short_loops(entry, unrolling));
  copy_shared_operands(entry, level >= 2);
}

/// The checks of several steps are merged later, once the driver has unrolled them.
void move_checks(Function& entry, std::int64_t steps, Binary& binary) {
  if (const std::size_t count = hoist_checks(entry))
    binary.notes.push_back("Checks made once, before their loops: " + std::to_string(count) + ".");
  unroll_checked_loops(entry);
  if (steps == 1) {
    merge_checks(entry);
    arrange_failures(entry);
  } else {
    share_block_loads(entry);
  }
  mark_small_loops(entry);
}

Function& lower(const cuda::Chip& chip, Function& entry, const Variant& variant, Binary& binary) {
  Module& module = *entry.getParent();
  const Facts& facts = variant.facts;
  use_reciprocal_roots(entry);
  const int rank = variant.request.rank;
  const int level = variant.request.options.opt_level;
  const std::int64_t steps = rank == 0 ? 1 : steps_for(entry, variant, binary);
  if (rank > 0) {
    binary.range_threads = binary.range_tile = facts.threads;
    (rank == 1 ? binary.range_tile.x : binary.range_tile.y) *= steps;
    if (steps > 1)
      binary.notes.push_back("Each thread takes " + std::to_string(steps) + " indices.");
  }

  share_stacks(entry, variant.analysis.info.stacks_slot);
  order_atomics(entry);
  if (level >= 2) move_checks(entry, steps, binary);
  if (!variant.request.options.fastmath) keep_subnormal_sums(entry);
  if (facts.host_visible) scope_system_atomics(entry);
  const bool lanes_part =
      !calls_to(module, primitive::simd_converge).empty() ||
      !calls_to(module, primitive::yield).empty() ||
      (variant.analysis.info.heap_slot | variant.analysis.info.stacks_slot) != 0;
  binary.private_bytes = move_to_workspace(entry, variant.analysis.block_size);
  const bool in_turns = binary.private_bytes > 0;
  if (in_turns) {
    binary.notes.push_back("Each thread keeps " + std::to_string(binary.private_bytes) +
                           " bytes of variables in device memory, so groups may run in turns.");
  }
  if (!variant.request.options.fastmath) pair_sines_and_cosines(entry);
  for (Function& function : module) expand_pointer_masks(function);
  bind_builtins(entry, "cuda_");
  link_libdevice(module, variant.request, generation_of(chip).architecture);
  const Dim3 size = has_fixed_groups(variant, binary) ? facts.threads : Dim3(0, 0, 0);
  Function& kernel =
      link_driver(module, cuda_builtins(), rank > 0 ? "cuda_run_range" : "cuda_run_groups",
                  {size.x, size.y, size.z, rank, steps, facts.narrow_grid ? 1 : 0,
                   lanes_part ? 1 : 0, in_turns ? 1 : 0});
  for (Function& function : module) flatten(function);
  make_kernel(kernel, variant, binary);
  if (level < 2) {
    run_passes(module, driver_passes, &variant.machine);
  } else {
    run_passes(module,
               "sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,loop-unroll<O3>,sroa",
               &variant.machine);
    if (steps > 1) run_passes(module, "early-cse");
    check_steps_ahead(kernel);
    // Without their checks the steps are one block, too long for GVN to find the loads they share.
    const char* share = "simplifycfg,instcombine<no-verify-fixpoint>,early-cse<memssa>,";
    run_passes(
        module,
        std::string(steps > 1 ? share : "") +
            "infer-address-spaces,gvn,instcombine<no-verify-fixpoint>,infer-alignment,simplifycfg",
        &variant.machine);
  }
  if (level >= 2) {
    join_byte_loads(kernel);
    sink_extensions(kernel);
  }
  inline_few_failures(kernel);
  keep_only(module, {&kernel});
  describe_copies(kernel, binary);
  return kernel;
}

}  // namespace

}  // namespace ingot::compiler

namespace ingot {

abi::Binary cuda::generate(const compiler::Request& request, const compiler::Analysis& analysis,
                           const abi::Facts& facts, const Chip& chip,
                           const compiler::Observer& observer) {
  using namespace compiler;
  return build(request, analysis, facts,
               {std::bind_front(make_machine, chip), std::bind_front(optimize_thread, chip),
                std::bind_front(lower, chip), true},
               observer);
}

}  // namespace ingot
