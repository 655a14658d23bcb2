// What `route_host_code` leaves of a use of a virtual table is right only for the kernel's own
// tables. Where the pointer may have come from memory, this fails a thread that has any other, so
// that none reads the host's. It also tells the launch that host code is wanted, and where to look.

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

#include "compiler/analysis/origins.hpp"
#include "compiler/host_code.hpp"
#include "compiler/ir.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/primitives.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;
using Kind = Origins::Kind;

constexpr const char* unknown_table_message =
    "it uses an object whose class is not embedded in this kernel, as when the host or another "
    "kernel made it in an Array, or it releases the last owner of the host's object. Capture the "
    "object, and compile its class with Ingot's plugin";

/// Returns whether it changed anything.
bool fold_if_own(Module& module, function_ref<bool(const Value*)> is_own) {
  bool changed = false;
  for (CallInst* mark : calls_to(module, primitive::own_table)) {
    if (!is_own(mark->getArgOperand(0))) continue;
    replace(*mark, mark->getArgOperand(0));
    changed = true;
  }
  for (CallInst* address : calls_to(module, primitive::host_code)) {
    for (Use& use : make_early_inc_range(address->uses())) {
      auto* test = dyn_cast<ICmpInst>(use.getUser());
      if (test == nullptr || !is_own(test->getOperand(1 - use.getOperandNo()))) continue;
      test->replaceAllUsesWith(
          ConstantInt::getBool(test->getType(), test->getPredicate() == ICmpInst::ICMP_NE));
      test->eraseFromParent();
      changed = true;
    }
  }
  return changed;
}

class Checker {
 public:
  explicit Checker(Job& job) : job_(job), origins_(*job.entry) {
    for (GlobalVariable& table : job.module->globals()) {
      if (table.hasInitializer() && is_virtual_table(table)) tables_.push_back(&table);
    }
  }

  /// Whether `pointer` may be the host's. If so, notes where that may have put it.
  bool wants(const Value* pointer) {
    bool wanted = false;
    for (const Origins::Object& object : origins_.of(pointer)) {
      if (object.kind == Kind::slot) {
        holders_.insert(object.value);
      } else if (object.kind == Kind::unknown) {
        holders_.insert_range(origins_.exposed());
      } else {
        continue;
      }
      wanted = true;
    }
    job_.result.wants_host_code |= wanted;
    return wanted;
  }

  /// A pointer in the block that is called has been pinned.
  void look_at_failure(CallInst& failure) {
    const auto* bits = dyn_cast<PtrToIntOperator>(failure.getArgOperand(3));
    if (bits == nullptr) {
      job_.result.wants_host_code |= !isa<Constant>(failure.getArgOperand(3));
    } else if (job_.is_export() || !origins_.may_be(bits->getPointerOperand(), Kind::unknown) ||
               !wants(bits->getPointerOperand())) {
      failure.setArgOperand(3, Constant::getNullValue(bits->getType()));
    }
  }

  void check(CallInst& mark) {
    Value* pointer = mark.getArgOperand(0);
    const bool may_be_own = !tables_.empty() && !origins_.may_be(pointer, Kind::slot);
    if (may_be_own && (job_.is_export() || !job_.request.options.bounds_checks)) {
      replace(mark, pointer);
      return;
    }
    if (job_.is_export()) {
      refuse_if_reached(mark,
                        "it uses the class of an object made on the host\nConstruct the object in "
                        "the kernel, or use std::variant.");
    }
    // The address is made anew from the table, so that later passes know where it leads.
    IRBuilder<> builder(&mark);
    Value* bits = builder.CreatePtrToInt(pointer, builder.getInt64Ty());
    Value* found = builder.getFalse();
    Value* own = nullptr;
    for (GlobalVariable* table : tables_) {
      Value* offset = builder.CreateSub(bits, builder.CreatePtrToInt(table, bits->getType()));
      Value* inside = builder.CreateICmpULE(
          offset, builder.getInt64(mark.getDataLayout().getTypeAllocSize(table->getValueType())));
      Value* address = builder.CreatePtrAdd(table, offset);
      found = builder.CreateOr(inside, found);
      own = own == nullptr ? address : builder.CreateSelect(inside, address, own);
    }
    Instruction* end = SplitBlockAndInsertIfThen(builder.CreateNot(found), &mark, true);
    end->setDebugLoc(mark.getDebugLoc());
    // The pointer stays in use, so that the launch sees what data leads to it.
    fail_instead(*end, FailureKind::assertion,
                 IRBuilder<>(end).CreateGlobalString(unknown_table_message), nullptr, bits);
    replace(mark, own == nullptr ? PoisonValue::get(mark.getType()) : own);
  }

  void list_places() {
    for (const Value* holder : holders_) {
      const auto* variable = dyn_cast<GlobalVariable>(holder);
      if (variable == nullptr && !isa<Argument>(holder)) continue;
      const BlockLayout layout = variable == nullptr ? job_.block : BlockLayout::of(*variable);
      for (const Field& field : layout.fields) {
        if (field.kind != FieldKind::pointer && field.kind != FieldKind::variant) continue;
        for (std::uint32_t at = 0; at < field.size; at += sizeof(void*)) {
          if (const std::optional<Place> place = place_in(*holder, field.offset + at))
            job_.result.code_places.push_back(*place);
        }
      }
    }
  }

 private:
  Job& job_;
  const Origins origins_;
  SmallVector<GlobalVariable*> tables_;
  SetVector<const Value*> holders_;
};

}  // namespace

bool fold_own_code(Module& module) {
  return fold_if_own(module, [](const Value* pointer) {
    SmallVector<const Value*> objects;
    getUnderlyingObjects(pointer, objects);
    return all_of(objects, IsaPred<Constant>);
  });
}

void check_own_code(Job& job) {
  SmallVector<CallInst*> failures = calls_to(*job.module, primitive::failure);
  erase_if(failures, [](const CallInst* failure) {
    return literal_of(failure->getArgOperand(1)) != unknown_function_message;
  });
  if (failures.empty() && calls_to(*job.module, primitive::own_table).empty() &&
      calls_to(*job.module, primitive::host_code).empty()) {
    return;
  }
  Checker checker(job);
  for (CallInst* failure : failures) checker.look_at_failure(*failure);
  fold_if_own(*job.module, [&](const Value* pointer) { return !checker.wants(pointer); });
  for (CallInst* mark : calls_to(*job.module, primitive::own_table)) checker.check(*mark);
  checker.list_places();
  for (Function& function : *job.module) {
    if (!function.isDeclaration()) removeUnreachableBlocks(function);
  }
  job.drop_unused();
  describe_primitives(*job.module);
}

void place_host_code(Job& job) {
  const SmallVector<CallInst*> addresses = calls_to(*job.module, primitive::host_code);
  if (addresses.empty()) return;
  const Align alignment = Align::Of<void*>();
  const std::uint64_t start =
      job.extend_block(job.request.host_code.size() * sizeof(void*), alignment);
  job.result.host_code = start;
  for (CallInst* address : addresses) {
    IRBuilder<> builder(address);
    const std::uint64_t at = start + (constant_argument(*address, 0).value_or(0) * sizeof(void*));
    Value* slot = builder.CreateInBoundsPtrAdd(job.entry->getArg(0), builder.getInt64(at));
    replace(*address, builder.CreateAlignedLoad(address->getType(), slot, alignment));
  }
}

}  // namespace ingot::compiler
