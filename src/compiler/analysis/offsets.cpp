#include "compiler/analysis/offsets.hpp"

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/KnownBits.h>

#include <numeric>

namespace ingot::compiler {
namespace {

using namespace llvm;
using Choices = SmallVector<Offsets, 2>;

constexpr std::size_t most_choices = 16;

bool is_moderate(std::int64_t number) {
  return number > -Bytes::any_size && number < Bytes::any_size;
}

Offsets bounded(std::int64_t first, std::int64_t step) {
  if (!is_moderate(first) || !is_moderate(step) || std::abs(step) == 1) return Offsets::any();
  return {first, std::abs(step)};
}

std::int64_t floor_mod(std::int64_t a, std::int64_t b) { return ((a % b) + b) % b; }

Offsets offset_of(const APInt& constant) {
  return constant.getSignificantBits() > 64 ? Offsets::any() : bounded(constant.getSExtValue(), 0);
}

Choices limited(Choices choices) {
  if (choices.size() <= most_choices) return choices;
  return {std::accumulate(choices.begin(), choices.end(), choices.front(),
                          [](const Offsets& a, const Offsets& b) { return a.merged(b); })};
}

Choices sums(const Choices& left, const Choices& right) {
  Choices result;
  for (const Offsets& a : left) {
    for (const Offsets& b : right) result.push_back(a.plus(b));
  }
  return limited(std::move(result));
}

Choices scaled(Choices choices, const APInt& factor) {
  const Offsets by = offset_of(factor);
  for (Offsets& choice : choices) choice = by.exact() ? choice.times(by.first) : by;
  return choices;
}

/// LLVM writes a choice between two members of one struct as a choice between their offsets.
Choices values_of(const Value* index, const DataLayout& layout, int depth = 0) {
  using namespace PatternMatch;
  const APInt* constant = nullptr;
  const Value* a = nullptr;
  const Value* b = nullptr;
  if (match(index, m_APInt(constant))) return {offset_of(*constant)};
  if (depth > 4 || !index->getType()->isIntegerTy(64)) return {Offsets::any()};
  const auto inner = [&](const Value* value) { return values_of(value, layout, depth + 1); };
  if (match(index, m_Select(m_Value(), m_Value(a), m_Value(b)))) {
    Choices choices = inner(a);
    choices.append(inner(b));
    return limited(std::move(choices));
  }
  if (const auto* phi = dyn_cast<PHINode>(index);
      phi != nullptr && all_of(phi->incoming_values(), IsaPred<ConstantInt>)) {
    Choices choices;
    for (const Value* value : phi->incoming_values()) choices.append(inner(value));
    return limited(std::move(choices));
  }
  if (match(index, m_AddLike(m_Value(a), m_APInt(constant)))) {
    return sums(inner(a), {offset_of(*constant)});
  }
  if (match(index, m_Mul(m_Value(a), m_APInt(constant)))) return scaled(inner(a), *constant);

  const KnownBits known = computeKnownBits(index, layout);
  const APInt open = ~(known.Zero | known.One);
  if (open.popcount() <= 1) return {offset_of(known.One), offset_of(known.One | open)};
  const unsigned low = std::min(open.countr_zero(), 32U);
  return {{known.One.getLoBits(low).getSExtValue(), std::int64_t{1} << low}};
}

}  // namespace

Offsets Offsets::plus(const Offsets& other) const {
  return bounded(first + other.first, std::gcd(step, other.step));
}

Offsets Offsets::times(std::int64_t factor) const {
  Offsets product;
  if (__builtin_mul_overflow(first, factor, &product.first) ||
      __builtin_mul_overflow(step, factor, &product.step)) {
    return any();
  }
  return bounded(product.first, product.step);
}

bool Offsets::includes(const Offsets& other) const { return merged(other).step == step; }

Offsets Offsets::merged(const Offsets& other) const {
  return bounded(first, std::gcd(std::gcd(step, other.step), other.first - first));
}

bool Bytes::may_overlap(const Bytes& other) const {
  const std::int64_t step = std::gcd(at.step, other.at.step);
  const std::int64_t distance = other.at.first - at.first;
  if (step == 0) return distance < size && -distance < other.size;
  return floor_mod(distance, step) < size || step - floor_mod(distance, step) < other.size;
}

Offsets Bytes::within(const Bytes& other) const {
  const Offsets distance = at.plus(other.at.times(-1));
  if (distance.step < other.size) return distance;
  const std::int64_t only = floor_mod(distance.first, std::max<std::int64_t>(distance.step, 1));
  return distance.exact() || only + size > distance.step ? distance : Offsets{only, 0};
}

Choices offsets_of(const GEPOperator& address, const DataLayout& layout) {
  SmallMapVector<Value*, APInt, 4> variables;
  APInt constant(64, 0);
  if (!address.collectOffset(layout, 64, variables, constant)) return {Offsets::any()};
  Choices result{offset_of(constant)};
  for (const auto& [index, scale] : variables) {
    result = sums(result, scaled(values_of(index, layout), scale));
  }
  return result;
}

}  // namespace ingot::compiler
