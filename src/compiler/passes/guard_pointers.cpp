// Fails a thread that would go through a pointer which the launch could not vouch for: a null one,
// one that was read from memory and leads outside the launch's arrays, or one of a `View` that
// claims more than there is. Without this the CPU would reach into host memory, where a GPU faults.
// Needs: globals appended to the block, and null pointers not yet taken for undefined behaviour.

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

#include "abi/launch.hpp"
#include "abi/stray_pointers.hpp"
#include "compiler/analysis/origins.hpp"
#include "compiler/ir.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/primitives.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;
using Kind = Origins::Kind;

/// Finds the pointers that addresses were computed from.
class Roots {
 public:
  Value* of(Value* address) {
    address = getUnderlyingObject(address, 0);
    if (const auto known = roots_.find(address); known != roots_.end()) return known->second;
    SmallVector<const Value*> objects;
    getUnderlyingObjects(address, objects, nullptr, 0);
    if (objects.size() == 1) return const_cast<Value*>(objects.front());

    // The same choice, made among the roots.
    auto* choice = cast<Instruction>(address)->clone();
    choice->insertBefore(cast<Instruction>(address)->getIterator());
    roots_[address] = choice;
    for (Use& operand : drop_begin(choice->operands(), isa<SelectInst>(choice) ? 1 : 0)) {
      operand.set(of(operand));
    }
    return choice;
  }

 private:
  DenseMap<const Value*, Value*> roots_;
};

/// `condition`, unless the access is a copy or a fill of no bytes.
Value* if_any_bytes(Value* condition, Instruction& access, Instruction* at = nullptr) {
  const auto* operation = dyn_cast<MemIntrinsic>(&access);
  if (operation == nullptr) return condition;
  IRBuilder<> builder(at != nullptr ? at : &access);
  return builder.CreateAnd(condition, builder.CreateIsNotNull(operation->getLength()));
}

class Guard {
 public:
  explicit Guard(Job& job) : job_(job), origins_(*job.entry), builder_(job.entry->getContext()) {}

  void check_accesses() {
    const DenseSet<const Origins::Access*> untested = untested_for_null();
    const DenseSet<const Origins::Access*> repeated = with_a_tested_root();
    for (const Origins::Access& access : origins_.accesses()) {
      if (access.escapes) continue;
      Instruction& at = *access.instruction;
      if (!repeated.contains(&access)) check_root(access, untested.contains(&access));
      if (job_.is_export()) continue;
      builder_.SetInsertPoint(&at);
      if (access.writes && origins_.may_be(access.pointer, Kind::holder)) {
        fail(is_inside(job_.entry->getArg(0), number(access.pointer), builder_.getInt64(1)), at,
             "it writes to a global variable, or to an argument or capture that all threads share. "
             "Write to an Array, or to a local copy");
      }
    }
  }

  /// `(data, bytes below it, bytes in all)`
  void check_span(CallInst& call) {
    builder_.SetInsertPoint(&call);
    Value* data = call.getArgOperand(0);
    Value* start = builder_.CreateSub(number(data), call.getArgOperand(1));
    fail(builder_.CreateNot(is_known(data, start, call.getArgOperand(2))), call,
         "it makes a view that reaches outside the array, threadgroup memory or variable that its "
         "pointer leads into. Give the view smaller extents or strides");
  }

  bool changed = false;

 private:
  void check_root(const Origins::Access& access, bool may_be_null) {
    const bool unknown = !job_.is_export() && origins_.may_be(access.pointer, Kind::unknown);
    if (!unknown && !may_be_null) return;
    Instruction* at = access.instruction;
    builder_.SetInsertPoint(at);
    if (unknown && allocates_) {
      at = SplitBlockAndInsertIfElse(is_in_heap(root_of(access), builder_.getInt64(0)), at, false);
      builder_.SetInsertPoint(at);
    }
    if (may_be_null) {
      fail(builder_.CreateIsNull(roots_.of(access.pointer)), *access.instruction, *at,
           abi::null_message);
    }
    if (!unknown) return;
    fail(builder_.CreateNot(is_known(access.pointer, root_of(access), builder_.getInt64(0))),
         *access.instruction, *at,
         "it uses a pointer that it read from memory, and that leads to host memory, to a freed "
         "array, or to an array that the launch was not told of. Hold host data by a std::span, "
         "or keep it in an Array and name that in Launch::resources");
  }

  /// Those that follow another access through the same unknown pointer, on every path.
  [[nodiscard]] DenseSet<const Origins::Access*> with_a_tested_root() const {
    constexpr std::size_t most_recent = 8;
    const DominatorTree dominators(*job_.entry);
    DenseMap<const Value*, SmallVector<const Instruction*>> tests;
    DenseSet<const Origins::Access*> accesses;
    for (const Origins::Access& access : origins_.accesses()) {
      if (access.escapes || !origins_.may_be(access.pointer, Kind::unknown)) continue;
      auto& earlier = tests[getUnderlyingObject(access.pointer, 0)];
      if (any_of(ArrayRef(earlier).take_back(most_recent), [&](const Instruction* test) {
            return dominators.dominates(test, access.instruction);
          })) {
        accesses.insert(&access);
      } else if (!isa<MemIntrinsic>(access.instruction)) {
        earlier.push_back(access.instruction);
      }
    }
    return accesses;
  }

  [[nodiscard]] DenseSet<const Origins::Access*> untested_for_null() const {
    const DominatorTree dominators(*job_.entry);
    DenseSet<const Origins::Access*> accesses;
    for (const Origins::Access& access : origins_.accesses()) {
      if (access.escapes || (!origins_.may_be_null(access.pointer) &&
                             !origins_.may_be(access.pointer, Kind::unknown))) {
        continue;
      }
      const SimplifyQuery there(job_.module->getDataLayout(), &dominators, nullptr,
                                access.instruction);
      if (!isKnownNonZero(getUnderlyingObject(access.pointer, 0), there)) accesses.insert(&access);
    }
    return accesses;
  }

  void fail(Value* condition, Instruction& at, const char* message) {
    fail(condition, at, at, message);
  }
  void fail(Value* condition, Instruction& access, Instruction& at, const char* message) {
    fail_if(if_any_bytes(condition, access, &at), at, FailureKind::assertion, message);
    builder_.SetInsertPoint(&at);
    changed = true;
  }

  Value* number(const Value* pointer) {
    return builder_.CreatePtrToInt(const_cast<Value*>(pointer), builder_.getInt64Ty());
  }
  Value* root_of(const Origins::Access& access) { return number(roots_.of(access.pointer)); }

  Value* size_of(const Value* object) {
    const DataLayout& layout = job_.module->getDataLayout();
    if (isa<Argument>(object)) return builder_.getInt64(job_.block.size);
    if (const auto* variable = dyn_cast<AllocaInst>(object)) {
      return builder_.getInt64(variable->getAllocationSize(layout).value_or(TypeSize::getZero()));
    }
    StringRef name = object->getName();
    std::uint32_t slot = 0;
    if (name.consume_front(dynamic_prefix) && !name.getAsInteger(10, slot)) {
      return builder_.CreateZExt(emit_call(builder_, primitive::dynamic_memory_size,
                                           builder_.getInt32Ty(), builder_.getInt32(slot)),
                                 builder_.getInt64Ty());
    }
    return builder_.getInt64(layout.getTypeAllocSize(cast<GlobalVariable>(object)->getValueType()));
  }

  Value* is_inside(const Value* object, Value* start, Value* bytes) {
    Value* offset = builder_.CreateSub(start, number(object));
    Value* room = size_of(object);
    return builder_.CreateAnd(builder_.CreateICmpULE(offset, room),
                              builder_.CreateICmpULE(bytes, builder_.CreateSub(room, offset)));
  }

  Value* is_in_an_array(Value* start, Value* bytes) {
    std::optional<std::uint32_t>& reach = job_.result.reach;
    if (!reach) reach = job_.extend_block(sizeof(abi::Reach), Align::Of<abi::Reach>());
    Value* table = builder_.CreateInBoundsPtrAdd(job_.entry->getArg(0), builder_.getInt64(*reach));
    return emit_call(builder_, primitive::reaches, builder_.getInt1Ty(), {table, start, bytes});
  }

  Value* is_in_heap(Value* start, Value* bytes) {
    return emit_call(builder_, primitive::in_heap, builder_.getInt1Ty(), {start, bytes});
  }

  /// Whether the bytes all lie in one of the things that `pointer` may point into.
  Value* is_known(const Value* pointer, Value* start, Value* bytes) {
    const bool blind = origins_.may_be(pointer, Kind::unknown);
    SetVector<const Value*> variables;
    bool arrays = false;
    for (const Origins::Object& object : origins_.of(pointer)) {
      arrays |= is_contained({Kind::slot, Kind::borrowed, Kind::unknown}, object.kind);
      if (object.kind == Kind::unknown) variables.insert_range(origins_.exposed());
      if (object.kind != Kind::slot && object.value != nullptr) variables.insert(object.value);
    }
    Value* known = arrays ? is_in_an_array(start, bytes) : builder_.getFalse();
    if (variables.remove_if(IsaPred<CallInst>) || (blind && allocates_))
      known = builder_.CreateOr(known, is_in_heap(start, bytes));
    for (const Value* variable : variables) {
      if (!isa<Function>(variable))
        known = builder_.CreateOr(known, is_inside(variable, start, bytes));
    }
    return known;
  }

  Job& job_;
  bool allocates_ = !calls_to(*job_.module, primitive::heap_allocate).empty();
  const Origins origins_;
  Roots roots_;
  IRBuilder<> builder_;
};

void emit_failure(Instruction& at, const Analysis& analysis, std::uint16_t allocation) {
  IRBuilder<> builder(&at);
  const std::size_t site = analysis.info.sites.size() - (allocation == abi::null_pointer ? 2 : 1);
  emit_call(builder, primitive::failure_at, builder.getVoidTy(),
            {builder.getInt32(site), builder.getInt64(0), builder.getInt64(0)});
}

}  // namespace

bool guard_pointers(Job& job) {
  const SmallVector<CallInst*> spans = calls_to(*job.module, primitive::check_span);
  bool changed = !spans.empty();
  if (job.request.options.bounds_checks) {
    Guard guard(job);
    guard.check_accesses();
    for (CallInst* call : spans) {
      if (!job.is_export()) guard.check_span(*call);
    }
    changed |= guard.changed;
  }
  for (CallInst* call : spans) call->eraseFromParent();
  for (Function& function : *job.module) function.removeFnAttr(Attribute::NullPointerIsValid);
  describe_primitives(*job.module);
  return changed;
}

void guard_stray_pointers(Function& entry, const Analysis& analysis, const Facts& facts) {
  DenseMap<std::uint32_t, std::uint16_t> strays;
  for (const auto [slot, fact] : zip(analysis.pointers, facts.pointers)) {
    if (abi::is_stray(fact.allocation)) strays[slot.offset] = fact.allocation;
  }
  if (strays.empty()) return;

  const Origins origins(entry);
  Roots roots;
  for (const Origins::Access& access : origins.accesses()) {
    const auto objects = origins.of(access.pointer);
    for (const Origins::Object& object : objects) {
      const auto stray = strays.find(object.offset);
      if (access.escapes || object.kind != Kind::slot || stray == strays.end()) continue;
      IRBuilder<> builder(access.instruction);
      Value* taken = builder.getTrue();
      if (objects.size() > 1) {
        Value* place =
            builder.CreateInBoundsPtrAdd(entry.getArg(0), builder.getInt64(object.offset));
        const Align alignment = commonAlignment(Align(16), object.offset);
        taken =
            builder.CreateICmpEQ(roots.of(access.pointer),
                                 builder.CreateAlignedLoad(builder.getPtrTy(), place, alignment));
      }
      taken = if_any_bytes(taken, *access.instruction);
      emit_failure(*SplitBlockAndInsertIfThen(taken, access.instruction, true), analysis,
                   stray->second);
    }
  }
  removeUnreachableBlocks(entry);
  describe_primitives(*entry.getParent());
}

}  // namespace ingot::compiler
