// Ingot's kernels have plain pointers, whose memory the compiler and the back ends infer. A value's
// type cannot change, so each global is made anew, and the code is then remapped in place.

#include <llvm/IR/IntrinsicInst.h>

#include "compiler/ir.hpp"
#include "compiler/job.hpp"
#include "compiler/retyper.hpp"
#include "metal/kernel/passes.hpp"

namespace ingot::metal {
namespace {

using namespace llvm;

constexpr unsigned threadgroup_space = 3;

class Eraser final : compiler::Retyper {
 public:
  explicit Eraser(llvm::Module& module) : module_(module) {}

  void run() {
    const SmallVector<GlobalVariable*> variables(make_pointer_range(module_.globals()));
    const SmallVector<Function*> functions(make_pointer_range(module_));
    for (GlobalVariable* variable : variables) copies()[variable] = declare(*variable);
    for (Function* function : functions) copies()[function] = declare(*function);
    for (GlobalVariable* variable : variables) {
      if (!variable->hasInitializer() || variable->getAddressSpace() == threadgroup_space) continue;
      cast<GlobalVariable>(copies()[variable])->setInitializer(retype(*variable->getInitializer()));
    }
    for (Function* function : functions) move_body(*function, *cast<Function>(copies()[function]));

    SmallVector<GlobalValue*> fresh;
    for (GlobalVariable* variable : variables)
      fresh.push_back(cast<GlobalValue>(copies()[variable]));
    for (Function* function : functions) fresh.push_back(cast<GlobalValue>(copies()[function]));
    copies().clear();
    compiler::keep_only(module_, fresh);
  }

 private:
  llvm::Type* replacement(llvm::Type& type) override {
    return type.isPointerTy() ? PointerType::getUnqual(type.getContext()) : &type;
  }

  Value* materialize(Value* value) override {
    auto* cast = dyn_cast<ConstantExpr>(value);
    if (cast == nullptr || cast->getOpcode() != Instruction::AddrSpaceCast) return nullptr;
    return retype(*cast->getOperand(0));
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
      variable->setConstant(old.isConstant());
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
    retype(function);
    for (AddrSpaceCastInst* cast : compiler::all_of_kind<AddrSpaceCastInst>(function)) {
      compiler::replace(*cast, cast->getOperand(0));
    }
    for (CallBase* call : compiler::all_of_kind<CallBase>(function)) {
      call->setCallingConv(CallingConv::C);
    }
  }

  llvm::Module& module_;
};

}  // namespace

void erase_address_spaces(llvm::Module& module) { Eraser(module).run(); }

}  // namespace ingot::metal
