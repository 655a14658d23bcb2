// Folds what LLVM does not of the `long double` that depends only on constants, so that a kernel
// with no more than that needs none in software. libstdc++'s distributions are such: they take
// logarithms of an engine's range, and raise it to a power in a loop of two or three trips.

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>

#include <cmath>
#include <cstring>

#include "compiler/analysis/checks.hpp"
#include "compiler/ir.hpp"
#include "compiler/libm.hpp"
#include "compiler/passes/long_double.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

constexpr unsigned most_trips = 8;
constexpr unsigned stored_bytes = 10;

template <class... Arguments>
struct HostFunction {
  StringLiteral name;
  long double (*call)(Arguments...);
};

#define INGOT_HOST(name) {#name, ::name##l}
constexpr HostFunction<long double> unary[] = {
    INGOT_HOST(acos),  INGOT_HOST(acosh), INGOT_HOST(asin),  INGOT_HOST(asinh), INGOT_HOST(atan),
    INGOT_HOST(atanh), INGOT_HOST(cbrt),  INGOT_HOST(cos),   INGOT_HOST(cosh),  INGOT_HOST(erf),
    INGOT_HOST(erfc),  INGOT_HOST(exp),   INGOT_HOST(exp10), INGOT_HOST(exp2),  INGOT_HOST(expm1),
    INGOT_HOST(log),   INGOT_HOST(log10), INGOT_HOST(log1p), INGOT_HOST(log2),  INGOT_HOST(logb),
    INGOT_HOST(sin),   INGOT_HOST(sinh),  INGOT_HOST(sqrt),  INGOT_HOST(tan),   INGOT_HOST(tanh),
    INGOT_HOST(tgamma)};
constexpr HostFunction<long double, long double> binary[] = {
    INGOT_HOST(atan2),     INGOT_HOST(fdim), INGOT_HOST(fmod),     INGOT_HOST(hypot),
    INGOT_HOST(nextafter), INGOT_HOST(pow),  INGOT_HOST(remainder)};
constexpr HostFunction<long double, int> scaling[] = {INGOT_HOST(ldexp), INGOT_HOST(scalbn)};

template <class T>
T on_host(const Value* constant) {
  if (const auto* integer = dyn_cast<ConstantInt>(constant)) return integer->getSExtValue();
  long double value = 0;
  std::memcpy(&value, cast<ConstantFP>(constant)->getValue().bitcastToAPInt().getRawData(),
              stored_bytes);
  return static_cast<T>(value);
}

template <class... Arguments, std::size_t count>
bool fold_with(const HostFunction<Arguments...> (&table)[count], CallInst& call) {
  const StringRef name = long_double_function(call);
  const auto* found = find_if(table, [&](const auto& function) { return function.name == name; });
  if (found == std::end(table) || call.arg_size() != sizeof...(Arguments)) return false;
  unsigned next = 0;
  const long double result =
      std::apply(found->call, std::tuple{on_host<Arguments>(call.getArgOperand(next++))...});
  std::array<std::uint64_t, 2> words{};
  std::memcpy(words.data(), &result, stored_bytes);
  replace(call, ConstantFP::get(call.getContext(),
                                APFloat(APFloat::x87DoubleExtended(), APInt(80, words))));
  return true;
}

bool fold_call(CallInst& call) {
  return call.getType()->isX86_FP80Ty() && all_of(call.args(), IsaPred<ConstantFP, ConstantInt>) &&
         (fold_with(unary, call) || fold_with(binary, call) || fold_with(scaling, call));
}

/// The variable from which `value` is computed in a few steps with constants; or null.
PHINode* variable_of(Value* value) {
  for (int step = 0; step < 4 && isa<CastInst, BinaryOperator>(value); ++step) {
    const auto* user = cast<User>(value);
    if (user->getNumOperands() == 2 && none_of(user->operands(), IsaPred<ConstantFP>)) break;
    value = user->getOperand(isa<Constant>(user->getOperand(0)) ? user->getNumOperands() - 1 : 0);
  }
  return dyn_cast<PHINode>(value);
}

/// What such a value is while its variable is `now`. Null if LLVM cannot tell.
Constant* evaluate(Value* value, Constant* now) {
  if (auto* constant = dyn_cast<Constant>(value)) return constant;
  if (isa<PHINode>(value)) return now;
  auto* step = cast<Instruction>(value);
  const auto operands =
      map_to_vector(step->operand_values(), [&](Value* part) { return evaluate(part, now); });
  if (is_contained(operands, nullptr)) return nullptr;
  return ConstantFoldInstOperands(step, operands, step->getDataLayout());
}

/// A queue of what `result` is in each trip of a loop, which moves up by one in each; or null.
/// Unrolling would copy the loop's body, which may be a whole engine.
Value* make_queue(FPTruncInst& result, const LoopInfo& loops, ScalarEvolution& evolution) {
  PHINode* variable = variable_of(&result);
  const Loop* loop = loops.getLoopFor(variable->getParent());
  BasicBlock* outside = nullptr;
  BasicBlock* latch = nullptr;
  if (loop == nullptr || loop->getHeader() != variable->getParent() ||
      !loop->getIncomingAndBackEdge(outside, latch)) {
    return nullptr;
  }
  const unsigned trips = evolution.getSmallConstantMaxTripCount(loop);
  Value* next = variable->getIncomingValueForBlock(latch);
  if (trips == 0 || trips > most_trips || (!isa<Constant>(next) && variable_of(next) != variable))
    return nullptr;
  SmallVector<Constant*> values;
  for (auto* now = dyn_cast<Constant>(variable->getIncomingValueForBlock(outside));
       now != nullptr && values.size() < trips; now = evaluate(next, now)) {
    values.push_back(evaluate(&result, now));
  }
  if (values.size() < trips || is_contained(values, nullptr)) return nullptr;
  Value* head = values.pop_back_val();
  for (Constant* value : reverse(values)) {
    PHINode* place = PHINode::Create(result.getType(), 2, "", variable->getIterator());
    place->addIncoming(value, outside);
    place->addIncoming(head, latch);
    head = place;
  }
  return head;
}

bool fold_recurrences(Function& function) {
  SmallVector<FPTruncInst*> results = all_of_kind<FPTruncInst>(function);
  erase_if(results, [](FPTruncInst* result) {
    return !result->getSrcTy()->isX86_FP80Ty() || variable_of(result) == nullptr;
  });
  if (results.empty()) return false;
  Evolution evolution(function);
  // All first, since one result may be the variable's next value.
  const auto queues = map_to_vector(results, [&](FPTruncInst* result) {
    return make_queue(*result, evolution.loops, evolution.scalars);
  });
  for (const auto [result, queue] : zip(results, queues)) {
    if (queue != nullptr) replace(*result, queue);
  }
  return any_of(queues, [](const Value* queue) { return queue != nullptr; });
}

}  // namespace

StringRef long_double_function(const CallInst& call) {
  const StringRef name = callee_name(call);
  if (call.arg_empty() || !call.getArgOperand(0)->getType()->isX86_FP80Ty()) return "";
  if (call.getIntrinsicID() != Intrinsic::not_intrinsic)
    return Intrinsic::getBaseName(call.getIntrinsicID()).split('.').second;
  return is_libm(name) ? name.drop_back() : "";
}

bool fold_long_double(Module& module) {
  bool folded = false;
  for (Function& function : module) {
    if (!function.isDeclaration()) {
      folded |= fold_recurrences(function);
    } else if (function.getReturnType()->isX86_FP80Ty()) {
      for (CallInst* call : calls_to(module, function.getName())) folded |= fold_call(*call);
    }
  }
  return folded;
}

}  // namespace ingot::compiler
