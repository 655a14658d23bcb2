// Ingot's kernels have plain pointers, whose memory the compiler and the back ends infer. A value's
// type cannot change, so each global is made anew, and the code is then remapped in place.

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

#include "compiler/ir.hpp"
#include "compiler/job.hpp"
#include "metal/kernel/passes.hpp"

namespace ingot::metal {
namespace {

using namespace llvm;

constexpr unsigned threadgroup_space = 3;
constexpr RemapFlags in_place = RemapFlags(RF_NoModuleLevelChanges + RF_IgnoreMissingLocals);

class Eraser final : ValueMapTypeRemapper, ValueMaterializer {
 public:
  explicit Eraser(llvm::Module& module) : module_(module) {}

  void run() {
    const SmallVector<GlobalVariable*> variables(make_pointer_range(module_.globals()));
    const SmallVector<Function*> functions(make_pointer_range(module_));
    for (GlobalVariable* variable : variables) copies_[variable] = declare(*variable);
    for (Function* function : functions) copies_[function] = declare(*function);
    for (GlobalVariable* variable : variables) {
      if (!variable->hasInitializer() || variable->getAddressSpace() == threadgroup_space) continue;
      cast<GlobalVariable>(copies_[variable])->setInitializer(map(variable->getInitializer()));
    }
    for (Function* function : functions) move_body(*function, *cast<Function>(copies_[function]));

    SmallVector<GlobalValue*> fresh;
    for (GlobalVariable* variable : variables)
      fresh.push_back(cast<GlobalValue>(copies_[variable]));
    for (Function* function : functions) fresh.push_back(cast<GlobalValue>(copies_[function]));
    copies_.clear();
    compiler::keep_only(module_, fresh);
  }

 private:
  llvm::Type* remapType(llvm::Type* type) override {
    if (type->isPointerTy()) return PointerType::getUnqual(type->getContext());
    if (const auto found = types_.find(type); found != types_.end()) return found->second;
    SmallVector<llvm::Type*> parts;
    for (llvm::Type* part : type->subtypes()) parts.push_back(remapType(part));
    return types_[type] = equal(parts, type->subtypes()) ? type : rebuild(*type, parts);
  }

  static llvm::Type* rebuild(llvm::Type& type, ArrayRef<llvm::Type*> parts) {
    if (const auto* structure = dyn_cast<StructType>(&type)) {
      return StructType::get(type.getContext(), parts, structure->isPacked());
    }
    if (const auto* function = dyn_cast<FunctionType>(&type)) {
      return FunctionType::get(parts.front(), parts.drop_front(), function->isVarArg());
    }
    if (type.isArrayTy()) return ArrayType::get(parts.front(), type.getArrayNumElements());
    return type.getWithNewType(parts.front());
  }

  Value* materialize(Value* value) override {
    auto* cast = dyn_cast<ConstantExpr>(value);
    if (cast == nullptr || cast->getOpcode() != Instruction::AddrSpaceCast) return nullptr;
    return map(cast->getOperand(0));
  }

  Constant* map(const Constant* constant) {
    return MapValue(constant, copies_, in_place, this, this);
  }

  GlobalVariable* declare(GlobalVariable& old) {
    const DataLayout& layout = module_.getDataLayout();
    const bool shared = old.getAddressSpace() == threadgroup_space;
    llvm::Type* type = shared ? ArrayType::get(llvm::Type::getInt8Ty(module_.getContext()),
                                               layout.getTypeAllocSize(old.getValueType()))
                              : remapType(old.getValueType());
    auto* variable = new GlobalVariable(module_, type, false, GlobalValue::ExternalLinkage, nullptr,
                                        compiler::threadgroup_prefix);
    variable->setAlignment(std::max(layout.getPreferredAlign(&old), Align(shared ? 16 : 1)));
    if (!shared) {
      variable->takeName(&old);
      variable->setExternallyInitialized(old.isExternallyInitialized());
    }
    return variable;
  }

  Function* declare(Function& old) {
    auto* type = cast<FunctionType>(remapType(old.getFunctionType()));
    if (old.isIntrinsic()) {
      // Its name spells its address spaces.
      SmallVector<llvm::Type*> overloads;
      if (Intrinsic::getIntrinsicSignature(old.getIntrinsicID(), type, overloads)) {
        return Intrinsic::getOrInsertDeclaration(&module_, old.getIntrinsicID(), overloads);
      }
    }
    Function* function = Function::Create(type, GlobalValue::ExternalLinkage, 0, "", &module_);
    function->takeName(&old);
    function->setAttributes(remap_attributes(old.getAttributes()));
    function->setSubprogram(old.isDeclaration() ? nullptr : old.getSubprogram());
    return function;
  }

  AttributeList remap_attributes(AttributeList attributes) {
    for (const unsigned index : attributes.indexes()) {
      for (const Attribute::AttrKind kind : {Attribute::ByVal, Attribute::StructRet}) {
        const Attribute typed = attributes.getAttributeAtIndex(index, kind);
        if (!typed.isValid()) continue;
        attributes = attributes.replaceAttributeTypeAtIndex(module_.getContext(), index, kind,
                                                            remapType(typed.getValueAsType()));
      }
    }
    return attributes;
  }

  void move_body(Function& old, Function& function) {
    if (old.isDeclaration()) return;
    function.stealArgumentListFrom(old);
    function.splice(function.end(), &old);
    RemapFunction(function, copies_, in_place, this, this);
    for (AddrSpaceCastInst* cast : compiler::all_of_kind<AddrSpaceCastInst>(function)) {
      compiler::replace(*cast, cast->getOperand(0));
    }
    for (CallBase* call : compiler::all_of_kind<CallBase>(function)) {
      call->setCallingConv(CallingConv::C);
    }
  }

  llvm::Module& module_;
  ValueToValueMapTy copies_;
  DenseMap<llvm::Type*, llvm::Type*> types_;
};

}  // namespace

void erase_address_spaces(llvm::Module& module) { Eraser(module).run(); }

}  // namespace ingot::metal
