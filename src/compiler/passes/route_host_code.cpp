// Before each use of a virtual table, and each call through a pointer, tests whether the pointer is
// one of the host's. A call then goes straight to its function, as a guess, and a read is from the
// kernel's copy of the table. What is left of the use is for the kernel's own objects.

#include "compiler/host_code.hpp"
#include "compiler/ir.hpp"
#include "compiler/libm.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/primitives.hpp"
#include "compiler/source_place.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

/// A table may have been linked twice, and the second then has a suffix.
bool are_one_table(const Value& a, const Value& b) {
  const auto stem = [](const Value& table) {
    return original_name(cast<GlobalValue>(table)).split('.').first;
  };
  return &a == &b || (stem(a) == stem(b) && !stem(a).contains("_GLOBAL__N_"));
}

class Router {
 public:
  explicit Router(Job& job) : job_(job), tables_(host_tables(job)) {}

  void route_table(CallInst& mark) {
    if (!mark.hasOneUse()) return;
    auto* user = cast<Instruction>(mark.user_back());
    if (auto* test = dyn_cast<ICmpInst>(user)) {
      route_comparison(mark, *test);
      return;
    }
    auto* address = dyn_cast<GetElementPtrInst>(user);
    if (address != nullptr && address->use_empty()) return;
    auto* entry = cast<LoadInst>(address == nullptr ? user : address->user_back());
    const auto call = find_if(entry->users(), [&](const User* reader) {
      return isa<CallInst>(reader) && cast<CallInst>(reader)->getCalledOperand() == entry;
    });
    if (call != entry->user_end()) {
      route_virtual_call(mark, address, *entry, *cast<CallInst>(*call));
    } else {
      route_read(mark, address, *entry);
    }
  }

  void route_call(CallInst& call) {
    if (virtual_calls_.contains(&call)) return;
    Detours detours(call, call.getCalledOperand());
    for (const auto [index, handle] : enumerate(job_.host_code))
      add_guess(detours, index, call, handle->getInitializer());
  }

  void note_functions() {
    for (const GlobalVariable* handle : job_.host_code) {
      const auto* function = dyn_cast<Function>(handle->getInitializer());
      job_.host_numbers.push_back(function == nullptr ? 0 : number_of(*function));
    }
    for (const auto& [index, point] : tables_) {
      for (std::int64_t at = 0; Constant* word = point.word(at); at += sizeof(void*)) {
        if (auto* function = dyn_cast<Function>(word)) function->addFnAttr(in_host_table);
      }
    }
  }

  /// Only now, since a failure deletes what follows it.
  void refuse_deletions() {
    for (CallInst* call : deletions_) {
      fail_instead(*call, FailureKind::assertion,
                   "it deletes an object that the host made; do that after the launch");
    }
  }

 private:
  static void move_before(Instruction& user, ArrayRef<Instruction*> steps) {
    for (Instruction* step : steps) {
      if (step != nullptr) step->moveBefore(user.getIterator());
    }
  }

  void add_guess(Detours& detours, std::size_t index, CallInst& call, Constant* target) {
    auto* function = dyn_cast_or_null<Function>(target);
    if (function == nullptr || function->getFunctionType() != call.getFunctionType()) return;
    detours.add(index, [&](IRBuilderBase& builder) {
      auto* direct = cast<CallInst>(builder.Insert(call.clone()));
      direct->setCalledFunction(function);
      mark_as_guess(*direct);
      if (function->getName().split('.').first.ends_with("D0Ev")) deletions_.push_back(direct);
      return direct;
    });
  }

  void route_virtual_call(CallInst& mark, GetElementPtrInst* address, LoadInst& entry,
                          CallInst& call) {
    // No table has a null pointer in place of a function that can be called.
    for (User* test : make_early_inc_range(entry.users())) {
      if (auto* is_null = dyn_cast<ICmpInst>(test))
        replace(*is_null, ConstantInt::getFalse(call.getContext()));
    }
    APInt offset(64, 0);
    if (address != nullptr) address->accumulateConstantOffset(call.getDataLayout(), offset);
    Detours detours(call, mark.getArgOperand(0));
    for (const auto& [index, point] : tables_)
      add_guess(detours, index, call, point.word(offset.getSExtValue()));
    move_before(call, {&mark, address, &entry});
    virtual_calls_.insert(&call);
  }

  void route_read(CallInst& mark, GetElementPtrInst* address, LoadInst& entry) {
    Detours detours(entry, mark.getArgOperand(0));
    for (const auto& [index, point] : tables_) {
      Value* place = point.address();
      APInt offset(64, 0);
      const bool fixed =
          address == nullptr || address->accumulateConstantOffset(entry.getDataLayout(), offset);
      Constant* word = fixed ? point.word(offset.getSExtValue()) : nullptr;
      // The tables of other classes are among these.
      if (fixed &&
          (word == nullptr || (!entry.getType()->isPointerTy() && isa<GlobalValue>(word)))) {
        continue;
      }
      detours.add(index, [&](IRBuilderBase& builder) -> Value* {
        if (fixed) return builder.CreateBitOrPointerCast(word, entry.getType());
        return builder.CreateLoad(entry.getType(),
                                  builder.CreatePtrAdd(place, address->getOperand(1)));
      });
    }
    move_before(entry, {&mark, address});
  }

  void route_comparison(CallInst& mark, ICmpInst& test) {
    APInt offset(64, 0);
    const Value* table =
        test.getOperand(1)->stripAndAccumulateConstantOffsets(test.getDataLayout(), offset, true);
    Detours detours(test, mark.getArgOperand(0));
    for (const auto& [index, point] : tables_) {
      const bool equal =
          is_virtual_table(*table) && are_one_table(*table, *point.table) && offset == point.offset;
      detours.add(index, [&](IRBuilderBase& builder) {
        return builder.getInt1(equal == (test.getPredicate() == ICmpInst::ICMP_EQ));
      });
    }
    move_before(test, {&mark});
  }

  Job& job_;
  SmallVector<std::pair<std::size_t, AddressPoint>> tables_;
  SmallPtrSet<const CallInst*, 8> virtual_calls_;
  SmallVector<CallInst*> deletions_;
};

}  // namespace

void route_host_code(Job& job) {
  const SmallVector<CallInst*> marks = calls_to(*job.module, primitive::own_table);
  lower_dynamic_casts(job);
  if (job.host_code.empty()) return;
  Router router(job);
  for (CallInst* mark : marks) router.route_table(*mark);
  for (Function& function : *job.module) {
    for (CallInst* call : all_of_kind<CallInst>(function)) {
      if (call->isIndirectCall()) router.route_call(*call);
    }
  }
  router.note_functions();
  router.refuse_deletions();
  job.host_code.clear();
  canonicalize_libm(*job.module);
  describe_primitives(*job.module);
  job.drop_unused();
}

}  // namespace ingot::compiler
