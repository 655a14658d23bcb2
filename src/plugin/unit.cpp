#include "plugin/unit.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Support/Compression.h>
#include <llvm/Support/xxhash.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include <ingot/detail/launch/source.hpp>

#include "abi/primitives.hpp"

namespace ingot::plugin {
namespace {

using namespace llvm;

/// Ahead of every constructor that a user can write, since those may launch kernels.
constexpr int registration_priority = 2;

Constant* number(const Module& module, std::uint64_t value) {
  return ConstantInt::get(Type::getInt64Ty(module.getContext()), value);
}

GlobalVariable* define(Module& module, Constant* value) {
  auto* variable = new GlobalVariable(module, value->getType(), true, GlobalValue::PrivateLinkage,
                                      value, "ingot.data");
  variable->setAlignment(Align(8));
  variable->setNoSanitizeMetadata();
  return variable;
}

Constant* name_list(Module& module, const std::vector<std::string>& names) {
  std::string text;
  for (const std::string& name : names) text.append(name).push_back('\0');
  return define(module, ConstantDataArray::getString(module.getContext(), text));
}

Constant* address_list(Module& module, const std::vector<Constant*>& symbols) {
  ArrayType* type = ArrayType::get(PointerType::getUnqual(module.getContext()), symbols.size());
  return define(module, ConstantArray::get(type, symbols));
}

/// Compressed to a fifth, unless it is small. libingot tells the two forms by their first bytes.
std::string stored_form(const std::string& bitcode) {
  constexpr std::size_t small = 65536;
  constexpr int level = 9;
  if (bitcode.size() < small || !compression::zstd::isAvailable()) return bitcode;
  SmallVector<std::uint8_t> frame;
  compression::zstd::compress(arrayRefFromStringRef(bitcode), frame, level);
  return toStringRef(frame).str();
}

Function* call_with_unit(Module& module, StringRef callee, Constant* unit) {
  IRBuilder<> builder(module.getContext());
  Function* function = Function::Create(FunctionType::get(builder.getVoidTy(), false),
                                        GlobalValue::InternalLinkage, callee + ".call", module);
  function->addFnAttr(Attribute::NoUnwind);
  builder.SetInsertPoint(BasicBlock::Create(module.getContext(), "", function));
  builder.CreateCall(module.getOrInsertFunction(callee, builder.getVoidTy(), unit->getType()),
                     unit);
  builder.CreateRetVoid();
  return function;
}

}  // namespace

Constant* emit_unit(Module& module, const Embedding& embedding) {
  const XXH128_hash_t hash = xxh3_128bits(arrayRefFromStringRef(embedding.bitcode));
  const std::string stored = stored_form(embedding.bitcode);
  GlobalVariable* library =
      module.getOrInsertGlobal("__dso_handle", Type::getInt8Ty(module.getContext()));
  library->setVisibility(GlobalValue::HiddenVisibility);
  Constant* unit =
      define(module, ConstantStruct::getAnon({
                         number(module, detail::unit_format),
                         number(module, hash.low64),
                         number(module, hash.high64),
                         define(module, ConstantDataArray::getString(module.getContext(), stored)),
                         number(module, stored.size()),
                         name_list(module, embedding.exports),
                         address_list(module, embedding.globals),
                         address_list(module, embedding.functions),
                         name_list(module, embedding.function_names),
                         library,
                     }));
  appendToGlobalCtors(module, call_with_unit(module, abi::primitive::register_unit, unit),
                      registration_priority);
  appendToGlobalDtors(module, call_with_unit(module, abi::primitive::unregister_unit, unit),
                      registration_priority);
  return unit;
}

Constant* emit_kernel_source(Module& module, Constant* unit, std::size_t index) {
  GlobalVariable* source =
      define(module, ConstantStruct::getAnon(
                         {unit, number(module, index), Constant::getNullValue(unit->getType())}));
  source->setConstant(false);
  return source;
}

}  // namespace ingot::plugin
