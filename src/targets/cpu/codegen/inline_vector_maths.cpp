// Computes `exp` and `tanh` of `float` vectors in line. glibc's `tanh` is slow, and its `exp` takes
// a lane at a time once a result is tiny, as many are in a softmax. Its `sin`, `cos` and `log` are
// as fast as such code would be.
//
// Each result is within 3 ulp, and depends on nothing but its own lane.

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <numbers>

#include "compiler/ir.hpp"
#include "targets/cpu/codegen/passes.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

/// More would cost more to compile than they save. The others call the same code.
constexpr unsigned most_inlined = 16;

/// A sum with this is a whole number, which its low bits hold.
constexpr float rounder = 0x1.8p23F;
constexpr unsigned fraction_bits = 23;

/// Writes the body of one function.
class Formula {
 public:
  explicit Formula(Function& function)
      : builder_(BasicBlock::Create(function.getContext(), "", &function)),
        x_(function.getArg(0)),
        integers_(VectorType::getInteger(cast<VectorType>(x_->getType()))) {}

  void exp() {
    // Beyond these the result is 0 or infinite. Its power of two is applied in halves, which fit.
    const auto [exponent, rest] = split_power(at_most(at_least(x_, -104), 89));
    Value* half = builder_.CreateAShr(exponent, 1);
    Value* scale = power_of_two(half);
    builder_.CreateRet(builder_.CreateFMul(fma(rest, scale, scale),
                                           power_of_two(builder_.CreateSub(exponent, half))));
  }

  void tanh() {
    Value* size = at_most(builder_.CreateUnaryIntrinsic(Intrinsic::fabs, x_), 10);
    const auto [exponent, rest] = split_power(builder_.CreateFAdd(size, size));
    Value* scale = power_of_two(exponent);
    Value* expm1 = fma(rest, scale, builder_.CreateFSub(scale, number(1)));
    Value* ratio = builder_.CreateFDiv(expm1, builder_.CreateFAdd(expm1, number(2)));
    builder_.CreateRet(builder_.CreateCopySign(ratio, x_));
  }

 private:
  Value* number(float value) { return ConstantFP::get(x_->getType(), value); }
  Value* bits(Value* value) { return builder_.CreateBitCast(value, integers_); }
  Value* real(Value* value) { return builder_.CreateBitCast(value, x_->getType()); }
  Value* fma(Value* a, Value* b, Value* c) { return builder_.CreateFMA(a, b, c); }

  // These two keep a NaN.
  Value* at_most(Value* value, float bound) {
    return builder_.CreateSelect(builder_.CreateFCmpOLT(number(bound), value), number(bound),
                                 value);
  }
  Value* at_least(Value* value, float bound) {
    return builder_.CreateSelect(builder_.CreateFCmpOGT(number(bound), value), number(bound),
                                 value);
  }

  /// Only the low nine bits of `exponent` count.
  Value* power_of_two(Value* exponent) {
    return real(builder_.CreateAdd(builder_.CreateShl(exponent, fraction_bits), bits(number(1))));
  }

  /// The coefficients start with the constant one.
  Value* polynomial(Value* x, ArrayRef<float> coefficients) {
    Value* sum = number(coefficients.back());
    for (const float next : reverse(coefficients.drop_back())) sum = fma(sum, x, number(next));
    return sum;
  }

  /// e^value as 2^n times 1 + second, with n in the low bits of the first.
  std::pair<Value*, Value*> split_power(Value* value) {
    Value* sum = fma(value, number(std::numbers::log2e_v<float>), number(rounder));
    Value* whole = builder_.CreateFSub(sum, number(rounder));
    Value* r = value;  // Less `whole` times ln 2, in two parts.
    for (const float part : {std::numbers::ln2_v<float>, -1.90465421e-09F})
      r = fma(whole, number(-part), r);
    // A minimax fit to (e^r - 1 - r) / r^2.
    Value* series =
        polynomial(r, {0.49999997F, 0.166665465F, 0.0416674353F, 0.00836625881F, 0.00138706458F});
    return {bits(sum), fma(builder_.CreateFMul(r, r), series, r)};
  }

  IRBuilder<> builder_;
  Value* x_;
  Type* integers_;
};

using Writer = void (Formula::*)();

/// Null unless `name` is a vector form, as `_ZGVdN8v_expf` is, of a function that has a formula.
Writer writer_for(StringRef name) {
  if (!name.starts_with("_ZGV")) return nullptr;
  return StringSwitch<Writer>(name.rsplit('_').second)
      .Case("expf", &Formula::exp)
      .Case("tanhf", &Formula::tanh)
      .Default(nullptr);
}

}  // namespace

void inline_vector_maths(Function& function) {
  DenseMap<Function*, Function*> formulas;
  SmallVector<CallInst*> calls = all_of_kind<CallInst>(function);
  erase_if(calls, [](const CallInst* call) { return writer_for(callee_name(*call)) == nullptr; });
  for (CallInst* call : calls) {
    Function* library = call->getCalledFunction();
    Function*& formula = formulas[library];
    if (formula == nullptr) {
      formula = Function::Create(library->getFunctionType(), GlobalValue::InternalLinkage,
                                 "ingot" + library->getName(), function.getParent());
      formula->addFnAttrs(
          AttrBuilder(function.getContext(), function.getAttributes().getFnAttrs()));
      (Formula(*formula).*writer_for(library->getName()))();
    }
    call->setCalledFunction(formula);
    InlineFunctionInfo info;
    if (calls.size() <= most_inlined) InlineFunction(*call, info);
  }
  for (const auto& [library, formula] : formulas) {
    if (formula->use_empty()) formula->eraseFromParent();
    if (library->use_empty()) library->eraseFromParent();
  }
}

}  // namespace ingot::compiler
