#include "compiler/host_code.hpp"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Support/xxhash.h>

#include "compiler/ir.hpp"
#include "compiler/primitives.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

constexpr const char* number_metadata = "ingot.number";

std::uint64_t number_from(std::uint64_t hash) { return (hash << 1U) | (std::uint64_t{1} << 63U); }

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

Value* emit_is_host_code(IRBuilderBase& builder, Value* pointer, std::size_t index) {
  return builder.CreateICmpEQ(pointer, emit_call(builder, primitive::host_code, builder.getPtrTy(),
                                                 builder.getInt64(index)));
}

std::uint64_t number_of(const Function& function) {
  const MDNode* node = function.getMetadata(number_metadata);
  if (node == nullptr) return number_from(xxh3_64bits(function.getName()));
  return mdconst::extract<ConstantInt>(node->getOperand(0))->getZExtValue();
}

void set_number(Function& function, std::uint64_t number) {
  LLVMContext& context = function.getContext();
  Constant* value = ConstantInt::get(Type::getInt64Ty(context), number);
  function.setMetadata(number_metadata, MDNode::get(context, ConstantAsMetadata::get(value)));
}

void set_numbers(Module& module, const Unit& unit) {
  for (StringRef name = unit.function_names; !name.empty(); name = name.end() + 1) {
    Function* function = module.getFunction(name);
    if (function == nullptr || function->isDeclaration()) continue;
    // Another file may have a static function of the same name.
    set_number(*function,
               number_from(xxh3_64bits(name) ^ (function->hasLocalLinkage() ? unit.hash[0] : 0)));
  }
}

std::optional<Place> place_in(const Value& holder, std::uint64_t offset) {
  const auto* argument = dyn_cast<Argument>(&holder);
  const auto* symbol =
      argument != nullptr ? argument->getParent() : dyn_cast<GlobalObject>(&holder);
  if (symbol == nullptr || symbol->hasExternalWeakLinkage()) return std::nullopt;
  const std::uint64_t size = BlockLayout::of(*symbol).size;
  if (offset > size || size - offset < sizeof(void*)) return std::nullopt;
  const auto* variable = dyn_cast<GlobalVariable>(symbol);
  std::optional<Place> place =
      variable == nullptr ? Place{Place::block, 0, 0} : host_place(*variable);
  if (place) place->offset = static_cast<std::uint32_t>(offset);
  return place;
}

void fail_for_unknown_function(CallInst& call) {
  IRBuilder<> builder(&call);
  fail_instead(call, FailureKind::assertion, builder.CreateGlobalString(unknown_function_message),
               nullptr, builder.CreatePtrToInt(call.getCalledOperand(), builder.getInt64Ty()));
}

}  // namespace ingot::compiler
