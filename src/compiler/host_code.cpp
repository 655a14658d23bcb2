#include "compiler/host_code.hpp"

#include <llvm/Analysis/ConstantFolding.h>

#include "compiler/ir.hpp"
#include "compiler/primitives.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

/// Then the index.
constexpr const char* function_attribute = "ingot-host-code-";

Value* emit_is_host_code(IRBuilderBase& builder, Value* pointer, std::size_t index) {
  return builder.CreateICmpEQ(pointer, emit_call(builder, primitive::host_code, builder.getPtrTy(),
                                                 builder.getInt64(index)));
}

/// Another file's static function is linked anew by each route that leads to it, and such copies
/// cannot be told from namesakes.
bool has_namesake(const Function& function) {
  const auto stem = [](const Function& f) { return f.getName().split('.').first; };
  return any_of(*function.getParent(), [&](const Function& other) {
    return &other != &function && other.hasAddressTaken() && stem(other) == stem(function);
  });
}

}  // namespace

Constant* AddressPoint::address() const {
  IRBuilder<> builder(table->getContext());
  return ConstantExpr::getGetElementPtr(builder.getInt8Ty(), table, builder.getInt64(offset));
}

Constant* AddressPoint::word(std::int64_t bytes) const {
  const DataLayout& layout = table->getDataLayout();
  const std::uint64_t at = offset + bytes;
  if (at >= layout.getTypeAllocSize(table->getValueType())) return nullptr;
  return ConstantFoldLoadFromConst(table->getInitializer(), table->getType(), APInt(64, at),
                                   layout);
}

bool is_virtual_table(const Value& value) {
  const auto* table = dyn_cast<GlobalVariable>(&value);
  const StringRef name = table == nullptr ? "" : original_name(*table);
  return name.starts_with(embedded::table_prefix) || name.starts_with("_ZTC");
}

SmallVector<std::pair<std::size_t, AddressPoint>> host_tables(const Job& job) {
  SmallVector<std::pair<std::size_t, AddressPoint>> tables;
  for (const auto [index, handle] : enumerate(job.host_code)) {
    auto* table = dyn_cast<GlobalVariable>(handle->getInitializer());
    if (table != nullptr && table->hasInitializer())
      tables.push_back({index, {table, job.request.host_code[index].offset}});
  }
  return tables;
}

Value* emit_own_table(IRBuilderBase& builder, Value* pointer) {
  CallInst* call = emit_call(builder, primitive::own_table, builder.getPtrTy(), pointer);
  // Not speculatable, since it may become a check.
  Function& mark = *call->getCalledFunction();
  mark.setDoesNotAccessMemory();
  mark.setDoesNotThrow();
  mark.setWillReturn();
  return call;
}

Detours::Detours(Instruction& original, Value* pointer) : original_(original), pointer_(pointer) {}

void Detours::add(std::size_t index, function_ref<Value*(IRBuilderBase&)> emit) {
  if (join_ == nullptr) {
    join_ = original_.getParent()->splitBasicBlock(original_.getNextNode());
    if (!original_.use_empty()) {
      result_ = PHINode::Create(original_.getType(), 2, "", join_->begin());
      original_.replaceAllUsesWith(result_);
      result_->addIncoming(&original_, original_.getParent());
    }
  }
  BasicBlock* test = original_.getParent();
  BasicBlock* rest = test->splitBasicBlock(&original_);
  BasicBlock* detour = BasicBlock::Create(test->getContext(), "", test->getParent(), rest);
  test->getTerminator()->eraseFromParent();
  IRBuilder<> builder(test);
  builder.SetCurrentDebugLocation(original_.getDebugLoc());
  builder.CreateCondBr(emit_is_host_code(builder, pointer_, index), detour, rest);
  builder.SetInsertPoint(detour);
  Instruction* end = builder.CreateBr(join_);
  builder.SetInsertPoint(end);
  Value* value = emit(builder);
  if (result_ != nullptr) result_->addIncoming(value, end->getParent());
}

void note_host_function(Function& function, std::size_t index) {
  function.addFnAttr(function_attribute + std::to_string(index));
}

Value* emit_own_function(IRBuilderBase& builder, Value* pointer) {
  Value* own = pointer;
  for (Function& function : *builder.GetInsertBlock()->getModule()) {
    for (const Attribute attribute : function.getAttributes().getFnAttrs()) {
      StringRef name = attribute.isStringAttribute() ? attribute.getKindAsString() : "";
      std::size_t index = 0;
      if (name.consume_front(function_attribute) && !name.getAsInteger(10, index) &&
          !has_namesake(function)) {
        own = builder.CreateSelect(emit_is_host_code(builder, pointer, index), &function, own);
      }
    }
  }
  return own;
}

void fail_for_unknown_function(CallInst& call) {
  IRBuilder<> builder(&call);
  fail_instead(call, FailureKind::assertion, builder.CreateGlobalString(unknown_function_message),
               nullptr, builder.CreatePtrToInt(call.getCalledOperand(), builder.getInt64Ty()));
}

}  // namespace ingot::compiler
