// Moves recursive functions into the entry point, with their frames on a stack in private memory.
// A call becomes a jump, and running out of that stack is an ordinary failure, where a GPU's own
// stack would overflow into a fault. Needs: all other calls inlined.

#include <llvm/ADT/MapVector.h>
#include <llvm/Transforms/Utils/Local.h>

#include "compiler/ir.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/primitives.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

constexpr std::uint64_t least_stack_bytes = 16 * 1024;
constexpr std::uint64_t least_depth = 64;
constexpr std::uint64_t frame_alignment = 16;

/// The variables of the entry point through which a function is called.
struct Linkage {
  SmallVector<AllocaInst*> arguments;
  AllocaInst* caller = nullptr;
  AllocaInst* result = nullptr;
  SmallVector<std::pair<BasicBlock*, BasicBlock*>> calls;  ///< Each call's block, and the next.
  SmallVector<SwitchInst*> returns;
  BasicBlock* start = nullptr;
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
    std::uint64_t bytes = least_stack_bytes;
    for (auto& [function, linkage] : linkages_) {
      lay_out_frame(*function, linkage);
      bytes = std::max(bytes, least_depth * linkage.frame_bytes);
    }
    stack_->setAllocatedType(ArrayType::get(builder_.getInt8Ty(), bytes));
    stack_->setAlignment(Align(frame_alignment));
    builder_.SetInsertPoint(entry_.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    builder_.CreateStore(builder_.getInt32(bytes), top_);
    for (auto& [function, linkage] : linkages_) push_frame(linkage, bytes);
    for (auto& [function, linkage] : linkages_) connect(*function, linkage);
  }

 private:
  Value* load(AllocaInst* variable) {
    return builder_.CreateLoad(variable->getAllocatedType(), variable);
  }

  void receive_arguments(Function& function, Linkage& linkage) {
    linkage.start = &function.getEntryBlock();
    builder_.SetInsertPoint(linkage.start->getFirstNonPHIOrDbgOrAlloca());
    for (Argument& argument : function.args()) {
      Value* value = load(linkage.arguments.emplace_back(emit_alloca(entry_, argument.getType())));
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

  void lay_out_frame(Function& function, Linkage& linkage) {
    std::uint64_t size = 0;
    for (AllocaInst* variable : all_of_kind<AllocaInst>(function)) {
      const auto bytes = variable->getAllocationSize(function.getDataLayout());
      if (!bytes || variable->getAlign() > frame_alignment) {
        job_.refuse(
            *variable,
            "a recursive function has a local of variable size, or aligned beyond 16 bytes");
        job_.stop_if_refused();
      }
      const std::uint64_t offset = alignTo(size, variable->getAlign());
      size = offset + bytes.value_or(TypeSize::getZero());
      DenseMap<Instruction*, Value*> addresses;
      for (Use& use : make_early_inc_range(variable->uses())) {
        auto* user = cast<Instruction>(use.getUser());
        if (const auto* phi = dyn_cast<PHINode>(user)) {
          user = phi->getIncomingBlock(use)->getTerminator();
        }
        builder_.SetInsertPoint(user);
        Value*& address = addresses[user];
        if (address == nullptr) {
          address = builder_.CreateInBoundsPtrAdd(
              stack_, builder_.CreateAdd(load(top_), builder_.getInt32(offset)));
        }
        use.set(address);
      }
      variable->eraseFromParent();
    }
    linkage.frame_bytes = alignTo(std::max<std::uint64_t>(size, 1), frame_alignment);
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
  AllocaInst* top_ = nullptr;
  MapVector<Function*, Linkage> linkages_;
};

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
  Unroller(job).run(functions);
  job.drop_unused();
}

}  // namespace ingot::compiler
