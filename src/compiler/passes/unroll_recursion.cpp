// Moves recursive functions into the entry point, with their frames on a stack in private memory.
// A call becomes a jump, and running out of that stack is an ordinary failure, where a GPU's own
// stack would overflow into a fault. On a GPU the first frames lie on a small stack of their own:
// see abi/stacks.hpp. Needs: all other calls inlined.

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

#include "abi/stacks.hpp"
#include "compiler/ir.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/primitives.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

constexpr std::uint64_t least_stack_bytes = 16 * 1024;
constexpr std::uint64_t least_depth = 64;

/// The variables of the entry point through which a function is called.
struct Linkage {
  SmallVector<AllocaInst*> arguments;
  AllocaInst* caller = nullptr;
  AllocaInst* result = nullptr;
  SmallVector<std::pair<BasicBlock*, BasicBlock*>> calls;  ///< Each call's block, and the next.
  SmallVector<SwitchInst*> returns;
  BasicBlock* start = nullptr;
  SmallVector<std::pair<AllocaInst*, std::uint64_t>> offsets;  ///< Of its variables in its frame.
  std::uint64_t frame_bytes = 0;
};

class Unroller {
 public:
  explicit Unroller(Job& job) : job_(job), entry_(*job.entry), builder_(entry_.getContext()) {}

  void run(ArrayRef<Function*> functions) {
    stack_ = emit_alloca(entry_, builder_.getInt8Ty());
    top_ = emit_alloca(entry_, builder_.getInt32Ty());
    for (Function* function : functions) receive_arguments(*function, linkages_[function]);
    save_live_values(entry_);
    for (Function* function : functions) save_live_values(*function);
    const std::uint64_t bytes = lay_out_frames();
    set_size(*stack_, bytes);
    if (Traits(job_.request.traits)[detail::TargetTrait::gpu] != 0 && !job_.is_export()) {
      own_stack_ = emit_alloca(entry_, builder_.getInt8Ty());
      set_size(*own_stack_, abi::own_stack_bytes);
      own_start_ = builder_.getInt32(bytes - abi::own_stack_bytes);
    }
    builder_.SetInsertPoint(entry_.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    builder_.CreateStore(builder_.getInt32(bytes), top_);
    for (auto& [function, linkage] : linkages_) move_to_frame(linkage);
    for (auto& [function, linkage] : linkages_) push_frame(linkage, bytes);
    if (own_stack_ != nullptr) leave_after_outermost_calls();
    for (auto& [function, linkage] : linkages_) connect(*function, linkage);
  }

 private:
  Value* load(AllocaInst* variable) {
    return builder_.CreateLoad(variable->getAllocatedType(), variable);
  }

  /// Such an argument is the same at every depth, as `this` often is, and needs no place in a
  /// frame.
  [[nodiscard]] bool is_passed_down(const Argument& argument) const {
    return !argument.hasByValAttr() && all_of(argument.getParent()->users(), [&](const User* user) {
      const auto* call = dyn_cast<CallInst>(user);
      return call != nullptr && (call->getFunction() == &entry_ ||
                                 call->getArgOperand(argument.getArgNo()) == &argument);
    });
  }

  void receive_arguments(Function& function, Linkage& linkage) {
    linkage.start = &function.getEntryBlock();
    builder_.SetInsertPoint(linkage.start->getFirstNonPHIOrDbgOrAlloca());
    for (Argument& argument : function.args()) {
      AllocaInst* variable =
          linkage.arguments.emplace_back(emit_alloca(entry_, argument.getType()));
      if (is_passed_down(argument)) {
        const IRBuilderBase::InsertPointGuard place(builder_);
        replace_at_each_use(argument, [&] { return load(variable); });
        continue;
      }
      Value* value = load(variable);
      if (Type* type = argument.getParamByValType()) {
        AllocaInst* copy = emit_alloca(function, type);
        copy->setAlignment(std::max(copy->getAlign(), argument.getParamAlign().valueOrOne()));
        builder_.CreateMemCpy(copy, {}, value, {}, function.getDataLayout().getTypeAllocSize(type));
        value = copy;
      }
      argument.replaceAllUsesWith(value);
    }
    linkage.caller = emit_alloca(entry_, builder_.getInt32Ty());
    Value* caller = load(linkage.caller);
    if (!function.getReturnType()->isVoidTy()) {
      linkage.result = emit_alloca(entry_, function.getReturnType());
    }
    BasicBlock* nowhere = BasicBlock::Create(function.getContext(), "", &function);
    IRBuilder<>(nowhere).CreateUnreachable();
    for (ReturnInst* exit : all_of_kind<ReturnInst>(function)) {
      builder_.SetInsertPoint(exit);
      if (linkage.result != nullptr) builder_.CreateStore(exit->getReturnValue(), linkage.result);
      linkage.returns.push_back(builder_.CreateSwitch(caller, nowhere));
      exit->eraseFromParent();
    }
  }

  /// Ends a block at each call, and moves what is needed after it into variables.
  void save_live_values(Function& function) {
    SmallVector<BasicBlock*> continuations;
    for (CallInst* call : all_of_kind<CallInst>(function)) {
      auto* const callee = linkages_.find(call->getCalledFunction());
      if (callee == linkages_.end()) continue;
      Linkage& linkage = callee->second;
      builder_.SetInsertPoint(call);
      for (const auto [value, variable] : zip(call->args(), linkage.arguments)) {
        builder_.CreateStore(value, variable);
      }
      builder_.CreateStore(builder_.getInt32(linkage.calls.size()), linkage.caller);
      BasicBlock* before = call->getParent();
      continuations.push_back(before->splitBasicBlock(call));
      linkage.calls.emplace_back(before, continuations.back());
      builder_.SetInsertPoint(call);
      replace(*call, linkage.result == nullptr ? nullptr : load(linkage.result));
    }
    for (const auto& [value, blocks] : live_into(function, continuations)) DemoteRegToStack(*value);
  }

  void set_size(AllocaInst& stack, std::uint64_t bytes) {
    stack.setAllocatedType(ArrayType::get(builder_.getInt8Ty(), bytes));
    stack.setAlignment(Align(alignment_));
  }

  /// Any frame may follow any other, so all are aligned alike.
  void align_frames_for(Function& function) {
    for (const AllocaInst* variable : all_of_kind<AllocaInst>(function)) {
      alignment_ = std::max(alignment_, variable->getAlign().value());
      if (alignment_ <= abi::stack_alignment) continue;
      job_.refuse(*function.getEntryBlock().getTerminator(),
                  "a recursive function has a local that is aligned beyond " +
                      std::to_string(abi::stack_alignment) +
                      " bytes\nAlign it less, or write the recursion as a loop.");
      job_.stop_if_refused();
    }
  }

  void pack_frame(Function& function, Linkage& linkage) const {
    std::uint64_t size = 0;
    for (AllocaInst* variable : all_of_kind<AllocaInst>(function)) {
      size = alignTo(size, variable->getAlign());
      linkage.offsets.emplace_back(variable, size);
      size += variable->getAllocationSize(function.getDataLayout()).value_or(TypeSize::getZero());
    }
    linkage.frame_bytes = alignTo(std::max<std::uint64_t>(size, 1), alignment_);
  }

  /// Returns the size of the stack.
  std::uint64_t lay_out_frames() {
    std::uint64_t bytes = least_stack_bytes;
    for (Function* function : make_first_range(linkages_)) align_frames_for(*function);
    for (auto& [function, linkage] : linkages_) {
      pack_frame(*function, linkage);
      bytes = std::max(bytes, least_depth * linkage.frame_bytes);
    }
    return bytes;
  }

  Value* frame_address() {
    Value* top = load(top_);
    const auto address_in = [&](AllocaInst* stack, Value* offset) {
      return builder_.CreatePtrAdd(
          stack,
          builder_.CreateAnd(builder_.CreateZExt(offset, builder_.getInt64Ty()), -alignment_));
    };
    Value* address = address_in(stack_, top);
    if (own_stack_ == nullptr) return address;
    return builder_.CreateSelect(builder_.CreateICmpULT(top, own_start_), address,
                                 address_in(own_stack_, builder_.CreateSub(top, own_start_)));
  }

  /// Has each user compute the value anew, so that no call comes between.
  void replace_at_each_use(Value& old, function_ref<Value*()> emit) {
    DenseMap<Instruction*, Value*> values;
    for (Use& use : make_early_inc_range(old.uses())) {
      auto* user = cast<Instruction>(use.getUser());
      if (const auto* phi = dyn_cast<PHINode>(user)) {
        user = phi->getIncomingBlock(use)->getTerminator();
      }
      builder_.SetInsertPoint(user);
      Value*& value = values[user];
      if (value == nullptr) value = emit();
      use.set(value);
    }
  }

  void move_to_frame(const Linkage& linkage) {
    for (const auto& [variable, offset] : linkage.offsets) {
      Value* number = builder_.getInt32(++variables_);
      replace_at_each_use(*variable, [&] {
        Value* address = builder_.CreateInBoundsPtrAdd(frame_address(), builder_.getInt64(offset));
        return emit_call(builder_, primitive::frame_variable, address->getType(),
                         {address, number});
      });
      variable->eraseFromParent();
    }
  }

  void leave_after_outermost_calls() {
    for (auto& [function, linkage] : linkages_) {
      for (BasicBlock* after : make_second_range(linkage.calls)) {
        if (after->getParent() != &entry_) continue;
        builder_.SetInsertPoint(after->getFirstInsertionPt());
        emit_call(builder_, primitive::leave_stack, builder_.getVoidTy(), stack_);
      }
    }
  }

  void push_frame(const Linkage& linkage, std::uint64_t stack_bytes) {
    Value* size = builder_.getInt32(linkage.frame_bytes);
    for (SwitchInst* exit : linkage.returns) {
      builder_.SetInsertPoint(exit);
      builder_.CreateStore(builder_.CreateAdd(load(top_), size), top_);
    }
    builder_.SetInsertPoint(linkage.start->begin());
    Value* top = builder_.CreateSub(load(top_), size);
    Value* exhausted = builder_.CreateIsNeg(top);
    Instruction* push = builder_.CreateStore(top, top_);
    const BasicBlock* original = linkage.start;
    fail_if(exhausted, *push, FailureKind::recursion,
            "calls are nested more than " + std::to_string(stack_bytes / linkage.frame_bytes) +
                " deep; bound the recursion, or write it as a loop");
    if (own_stack_ != nullptr) {
      builder_.SetInsertPoint(push);
      builder_.SetInsertPoint(
          SplitBlockAndInsertIfThen(builder_.CreateICmpULT(top, own_start_), push, false));
      emit_call(builder_, primitive::enter_stack, builder_.getVoidTy(), stack_);
    }
    // The check split the first block, which may have ended in a call.
    for (auto& [function, other] : linkages_) {
      for (auto& [before, after] : other.calls) {
        if (before == original) before = push->getParent();
      }
    }
  }

  void connect(Function& function, const Linkage& linkage) {
    for (const auto [number, call] : enumerate(linkage.calls)) {
      call.first->getTerminator()->setSuccessor(0, linkage.start);
      for (SwitchInst* exit : linkage.returns)
        exit->addCase(builder_.getInt32(number), call.second);
    }
    entry_.splice(entry_.end(), &function);
    function.setLinkage(GlobalValue::ExternalLinkage);
  }

  Job& job_;
  Function& entry_;
  IRBuilder<> builder_;
  AllocaInst* stack_ = nullptr;
  AllocaInst* own_stack_ = nullptr;  ///< If any, it has the frames from `own_start_` up.
  Value* own_start_ = nullptr;
  AllocaInst* top_ = nullptr;
  std::uint64_t alignment_ = 16;
  std::uint32_t variables_ = 0;
  MapVector<Function*, Linkage> linkages_;
};

/// A function that was not inlined has lost its callers. What `validate` will refuse in it gets one
/// chain of them back, since the user's own line may be among those.
void trace_offences(Function& entry) {
  MapVector<Function*, DILocation*> callers;
  callers.insert({&entry, nullptr});
  for (std::size_t i = 0; i < callers.size(); ++i) {
    const auto [function, caller] = callers.begin()[i];
    DenseMap<const MDNode*, MDNode*> cache;
    const auto with_callers = [&](const DebugLoc& at) -> DILocation* {
      if (!at || caller == nullptr) return at;
      return DILocation::get(entry.getContext(), at.getLine(), at.getCol(), at.getScope(),
                             DebugLoc::appendInlinedAt(at, caller, entry.getContext(), cache));
    };
    for (CallInst* call : all_of_kind<CallInst>(*function)) {
      Function* callee = call->getCalledFunction();
      if (callee != nullptr && !callee->isDeclaration()) {
        if (!callers.contains(callee)) callers.insert({callee, with_callers(call->getDebugLoc())});
      } else if (!function->hasFnAttribute(Attribute::NoInline) &&
                 (!objection_to(*call).empty() || callee_name(*call) == primitive::refuse)) {
        call->setDebugLoc(with_callers(call->getDebugLoc()));
      }
    }
  }
}

}  // namespace

void unroll_recursion(Job& job) {
  SmallVector<Function*> functions;
  for (Function& function : *job.module) {
    if (&function == job.entry || function.isDeclaration() ||
        function.hasFnAttribute(Attribute::NoInline)) {
      continue;
    }
    functions.push_back(&function);
    for (const CallInst* call : all_of_kind<CallInst>(function)) {
      const Role role = role_of(*call);
      if (function.isVarArg() || role == Role::barrier || role == Role::simd ||
          role == Role::group) {
        job.refuse(*call,
                   "a recursive or variadic function uses a barrier, a SIMD-group function, "
                   "threadgroup memory or C varargs\nWrite the recursion as a loop or a template.");
      }
    }
  }
  job.stop_if_refused();
  if (functions.empty()) return;
  trace_offences(*job.entry);
  Unroller(job).run(functions);
  job.drop_unused();
  describe_primitives(*job.module);
}

void place_stacks(Job& job) {
  SmallVector<CallInst*> calls = calls_to(*job.module, primitive::enter_stack);
  // A thread that waits while it has a shared stack might be waiting for one that needs it.
  if (calls.empty() || !calls_to(*job.module, primitive::yield).empty()) {
    append_range(calls, calls_to(*job.module, primitive::leave_stack));
    for (CallInst* call : calls) call->eraseFromParent();
    return;
  }
  const auto bytes = cast<AllocaInst>(calls.front()->getArgOperand(0))
                         ->getAllocationSize(job.module->getDataLayout());
  job.result.info.stack_kib = divideCeil(bytes.value_or(TypeSize::getZero()).getFixedValue(), 1024);
  job.extend_block(1, Align(1));  // The slot is never 0.
  job.result.info.stacks_slot = job.extend_block(sizeof(abi::Stacks), Align::Of<abi::Stacks>());
}

}  // namespace ingot::compiler
