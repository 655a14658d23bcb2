#include "targets/cpu/codegen/vector_maths.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/VFABIDemangler.h>

#include "compiler/ir.hpp"
#include "compiler/libm.hpp"
#include "targets/cpu/codegen/host.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

/// Hides a name from LLVM's vectorisers, which would make an intrinsic of the call.
constexpr const char* disguise = "each.";

StringRef function_of(const CallInst& call) {
  StringRef name = callee_name(call);
  name.consume_front(disguise);
  return name;
}

unsigned length_of(const CallInst& call) {
  return cpu::host().vector_bits / call.getType()->getScalarSizeInBits();
}

/// As x86-64's vector function ABI spells it.
std::string vector_name(const CallInst& call) {
  return std::string("_ZGV") + "bde"[Log2_32(cpu::host().vector_bits / 128)] + "N" +
         std::to_string(length_of(call)) + std::string(call.arg_size(), 'v') + "_" +
         function_of(call).str();
}

Function* declare_vector_form(const CallInst& call) {
  Function& scalar = *call.getCalledFunction();
  Type* type = FixedVectorType::get(call.getType(), length_of(call));
  return cast<Function>(
      scalar.getParent()
          ->getOrInsertFunction(
              vector_name(call),
              FunctionType::get(type, SmallVector<Type*>(call.arg_size(), type), false),
              AttributeList::get(call.getContext(), scalar.getAttributes().getFnAttrs(), {}, {}))
          .getCallee());
}

}  // namespace

bool has_vector_form(const CallInst& call) {
  return call.getType()->isFloatingPointTy() && is_libm(function_of(call)) &&
         !is_common_maths(call) && cpu::library_function(vector_name(call)) != nullptr;
}

Constant* idle_argument(Type* type) { return ConstantFP::get(type, 0.5); }

Value* emit_vector_form(IRBuilderBase& builder, const CallInst& call, ArrayRef<Value*> arguments) {
  const unsigned width = cast<FixedVectorType>(arguments.front()->getType())->getNumElements();
  const unsigned length = length_of(call);
  SmallVector<Value*> parts;
  for (unsigned first = 0; first < width; first += length) {
    SmallVector<int> picks;
    for (unsigned lane = first; lane < first + length; ++lane)
      picks.push_back(static_cast<int>(std::min(lane, width)));
    parts.push_back(builder.CreateCall(
        declare_vector_form(call), map_to_vector(arguments, [&](Value* argument) {
          return builder.CreateShuffleVector(argument, idle_argument(argument->getType()), picks);
        })));
  }
  if (parts.size() > 1) return concatenateVectors(builder, parts);
  if (width == length) return parts.front();
  return builder.CreateShuffleVector(parts.front(), createSequentialMask(0, width, 0));
}

void offer_vector_maths(Function& function) {
  for (CallInst* call : all_of_kind<CallInst>(function)) {
    if (!has_vector_form(*call)) continue;
    declare_vector_form(*call);
    const std::string form = vector_name(*call);
    const std::string name = (disguise + function_of(*call)).str();
    call->setCalledFunction(function.getParent()->getOrInsertFunction(
        name, call->getFunctionType(), call->getCalledFunction()->getAttributes()));
    const std::string mapping =
        (Twine(form.substr(0, form.rfind('_') + 1)) + name + "(" + form + ")").str();
    call->addFnAttr(Attribute::get(call->getContext(), VFABI::MappingsAttrName, mapping));
  }
}

void call_vector_maths(Function& function) {
  for (CallInst* call : all_of_kind<CallInst>(function)) {
    if (!has_vector_form(*call)) continue;
    IRBuilder<> builder(call);
    Constant* idle = idle_argument(FixedVectorType::get(call->getType(), length_of(*call)));
    const auto arguments = map_to_vector(call->args(), [&](Value* argument) {
      return builder.CreateInsertElement(idle, argument, builder.getInt32(0));
    });
    replace(*call, builder.CreateExtractElement(emit_vector_form(builder, *call, arguments),
                                                builder.getInt32(0)));
  }
}

}  // namespace ingot::compiler
