#include "compiler/retyper.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

const RemapFlags in_place = RF_NoModuleLevelChanges | RF_IgnoreMissingLocals;

Type* with_parts(Type& type, ArrayRef<Type*> parts) {
  if (const auto* structure = dyn_cast<StructType>(&type)) {
    return StructType::get(type.getContext(), parts, structure->isPacked());
  }
  if (const auto* function = dyn_cast<FunctionType>(&type)) {
    return FunctionType::get(parts.front(), parts.drop_front(), function->isVarArg());
  }
  if (type.isArrayTy()) return ArrayType::get(parts.front(), type.getArrayNumElements());
  return type.getWithNewType(parts.front());
}

}  // namespace

Type* Retyper::remapType(Type* type) {
  if (type->subtypes().empty()) return replacement(*type);
  if (const auto found = types_.find(type); found != types_.end()) return found->second;
  SmallVector<Type*> parts;
  for (Type* part : type->subtypes()) parts.push_back(remapType(part));
  return types_[type] = equal(parts, type->subtypes()) ? type : with_parts(*type, parts);
}

Constant* Retyper::retype(const Constant& constant) {
  return MapValue(&constant, copies_, in_place, this, this);
}

void Retyper::retype(Function& function) { RemapFunction(function, copies_, in_place, this, this); }

}  // namespace ingot::compiler
