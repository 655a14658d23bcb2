// Most built-ins do to each element of a vector what they do to a number. That is libm's function
// of the same name, or the library's for the element's type, or else for the next wider one.

#include "compiler/ir.hpp"
#include "compiler/libm.hpp"
#include "metal/air/builtin.hpp"

namespace ingot::metal {
namespace {

using namespace llvm;

bool is_in_libm(StringRef name) {
  return compiler::is_libm(name) || is_contained({"ceil", "copysign", "fabs", "floor", "fma",
                                                  "fmax", "fmin", "rint", "round", "sqrt", "trunc"},
                                                 name);
}

/// As the library's names end.
std::string tag_of(const Type& type, bool is_signed) {
  if (type.isBFloatTy()) return "bf16";
  const char* letter = is_signed ? "s" : "u";
  return (type.isFloatingPointTy() ? "f" : letter) + std::to_string(type.getScalarSizeInBits());
}

Function* find_for(const Builtin& builtin, const Type& type, bool is_signed) {
  const auto find = [&](const std::string& tag) {
    return builtin.find(builtin.operation() + "_" + tag);
  };
  if (Function* exact = find(tag_of(type, is_signed))) return exact;
  if (type.getScalarSizeInBits() > 32) return nullptr;
  if (type.isFloatingPointTy()) return find("f32");
  return find(is_signed ? "s32" : "u32");
}

/// A pointer among the parameters takes a second result, such as the cosine of `sincos`.
Value* call_on(Builtin& builtin, Function& function, ArrayRef<Value*> arguments, unsigned element) {
  if (arguments.size() < function.arg_size()) throw UnknownBuiltin{};
  Type* second = builtin.operation() == "frexp" ? builtin.getInt32Ty() : builtin.getFloatTy();
  SmallVector<Value*> values;
  for (const auto [parameter, argument] : zip(function.args(), arguments)) {
    values.push_back(parameter.getType()->isPointerTy()
                         ? compiler::emit_alloca(*builtin.GetInsertBlock()->getParent(), second)
                         : builtin.resize(argument, parameter.getType()));
  }
  Value* result = builtin.CreateCall(&function, values);
  for (const auto [value, argument] : zip(values, arguments)) {
    if (!value->getType()->isPointerTy()) continue;
    Type* stored = second->isIntegerTy() ? second : builtin.type()->getScalarType();
    builtin.CreateStore(builtin.resize(builtin.CreateLoad(second, value), stored),
                        builtin.CreateConstGEP1_32(stored, argument, element));
  }
  return result;
}

Value* call_libm(Builtin& builtin, SmallVector<Value*> arguments) {
  for (Value*& argument : arguments) {
    if (argument->getType()->isFloatingPointTy()) {
      argument = builtin.resize(argument, builtin.getFloatTy());
    }
  }
  if (builtin.operation() != "rsqrt") {
    return compiler::emit_call(builtin, (builtin.operation() + "f").str(), builtin.getFloatTy(),
                               arguments);
  }
  return builtin.CreateFDiv(ConstantFP::get(builtin.getFloatTy(), 1),
                            builtin.CreateUnaryIntrinsic(Intrinsic::sqrt, arguments.front()));
}

/// Functions that only move values between lanes take them as bits.
Value* call_exchange(Builtin& builtin, SmallVector<Value*> arguments) {
  Type* type = arguments.front()->getType();
  Type* bits = builtin.getIntNTy(type->getScalarSizeInBits());
  for (Value*& argument : arguments) {
    if (argument->getType() == type) argument = builtin.CreateBitCast(argument, bits);
  }
  Function* function = find_for(builtin, *bits, false);
  if (function == nullptr) throw UnknownBuiltin{};
  return builtin.CreateBitCast(builtin.resize(call_on(builtin, *function, arguments, 0), bits),
                               type);
}

Value* lower_element(Builtin& builtin, const SmallVector<Value*>& arguments, unsigned element) {
  const StringRef operation = builtin.operation();
  if (Function* untyped = builtin.find(operation)) {
    return call_on(builtin, *untyped, arguments, element);
  }
  if (arguments.empty() || arguments.front()->getType()->getScalarSizeInBits() == 0) {
    throw UnknownBuiltin{};
  }
  if (operation.contains("_shuffle") || operation.contains("_broadcast")) {
    return call_exchange(builtin, arguments);
  }
  const Type& type = *arguments.front()->getType();
  if (Function* function = find_for(builtin, type, builtin.has_word("s"))) {
    return call_on(builtin, *function, arguments, element);
  }
  if (type.isFloatingPointTy() && (is_in_libm(operation) || operation == "rsqrt")) {
    return call_libm(builtin, arguments);
  }
  throw UnknownBuiltin{};
}

}  // namespace

Value* lower_elementwise(Builtin& builtin) {
  const auto element = [&](unsigned i) {
    SmallVector<Value*> arguments;
    for (unsigned at = 0; at < builtin.argument_count(); ++at) {
      Value* whole = builtin.argument(at);
      arguments.push_back(whole->getType()->isVectorTy() ? builtin.CreateExtractElement(whole, i)
                                                         : whole);
    }
    return builtin.resize(lower_element(builtin, arguments, i), builtin.type()->getScalarType());
  };
  const auto* vector = dyn_cast<FixedVectorType>(builtin.type());
  if (vector == nullptr) return element(0);
  Value* result = PoisonValue::get(builtin.type());
  for (unsigned i = 0; i < vector->getNumElements(); ++i) {
    result = builtin.CreateInsertElement(result, element(i), i);
  }
  return result;
}

}  // namespace ingot::metal
