// Expressions with no undefined behaviour and no side effects.

#include <algorithm>
#include <bit>
#include <cmath>
#include <iterator>

#include "fuzz/builder.hpp"

namespace fuzz {
namespace {

/// In `pattern`, A and B are the operands, T their type, U an unsigned type that needs no
/// promotion, and W one less than its width.
struct Operator {
  const char* pattern;
  u64 (*apply)(Type type, u64 a, u64 b);
};

constexpr u64 shift(Type type, u64 amount) { return amount & (type.bits == 64 ? 63U : 31U); }
constexpr u64 divisor(u64 b) { return (b & 63U) + 1; }

constexpr Operator operators[] = {
    {"U(A) + U(B)", [](Type, u64 a, u64 b) { return a + b; }},
    {"U(A) - U(B)", [](Type, u64 a, u64 b) { return a - b; }},
    {"U(A) * U(B)", [](Type, u64 a, u64 b) { return a * b; }},
    {"U(A) * 31 + U(B)", [](Type, u64 a, u64 b) { return (a * 31) + b; }},
    {"A ^ B", [](Type, u64 a, u64 b) { return a ^ b; }},
    {"A & B", [](Type, u64 a, u64 b) { return a & b; }},
    {"A | B", [](Type, u64 a, u64 b) { return a | b; }},
    {"U(A) << (B & W)", [](Type type, u64 a, u64 b) { return a << shift(type, b); }},
    {"A >> (B & W)",
     [](Type type, u64 a, u64 b) -> u64 {
       return type.is_signed ? static_cast<i64>(a) >> shift(type, b) : a >> shift(type, b);
     }},
    {"A / T((B & 63) + 1)",
     [](Type type, u64 a, u64 b) -> u64 {
       return type.is_signed ? static_cast<i64>(a) / static_cast<i64>(divisor(b)) : a / divisor(b);
     }},
    {"A % T((B & 63) + 1)",
     [](Type type, u64 a, u64 b) -> u64 {
       return type.is_signed ? static_cast<i64>(a) % static_cast<i64>(divisor(b)) : a % divisor(b);
     }},
    // Inactive lanes may hold a zero divisor.
    {"u8(B) % 4 != 0 ? u32(A) / (u8(B) % 4U) : 7U",
     [](Type, u64 a, u64 b) -> u64 { return b % 4 != 0 ? static_cast<u32>(a) / (b % 4) : 7; }},
    {"std::min(A, B)", [](Type type, u64 a, u64 b) { return type.less(b, a) ? b : a; }},
    {"u32(__builtin_popcount(u32(A))) + U(B)",
     [](Type, u64 a, u64 b) { return std::popcount(static_cast<u32>(a)) + b; }},
    {"i32(std::sqrt(float(u16(A))) * float(i8(B)))",
     [](Type, u64 a, u64 b) -> u64 {
       const float root = std::sqrt(static_cast<float>(static_cast<u16>(a)));
       return static_cast<i32>(root * static_cast<float>(static_cast<i8>(b)));
     }},
};

std::string spell(const char* pattern, Type type, const Expression& a, const Expression& b) {
  const bool wide = type.bits == 64;
  std::string text;
  for (const char* at = pattern; *at != '\0'; ++at) {
    const bool suffix = at != pattern && at[-1] >= '0' && at[-1] <= '9';
    switch (suffix ? '\0' : *at) {
      case 'A':
        text += type.cast(a.text);
        break;
      case 'B':
        text += type.cast(b.text);
        break;
      case 'T':
        text += type.name();
        break;
      case 'U':
        text += wide ? "u64" : "u32";
        break;
      case 'W':
        text += wide ? "63" : "31";
        break;
      default:
        text += *at;
    }
  }
  return type.cast(text);
}

Expression remainder(const Expression& e, u32 limit) {
  return {word, join("(u32(", e.text, ") % ", limit, "U)"),
          [=](const Thread& t) { return word.wrap(e.value(t)) % limit; }};
}

}  // namespace

Type Builder::any_type() {
  const unsigned bits = pick({8U, 16U, 32U, 32U, 32U, 64U});
  return {bits, one_in(2)};
}

Expression Builder::variable(unsigned number) const {
  return {variables_[number], join("v", number),
          [=](const Thread& t) { return t.variables[number]; }};
}

Expression Builder::constant() {
  const u32 value = one_in(4) ? below(~0U) : pick({1U, 2U, 3U, 7U, 16U, 31U, 33U, 200U, ~0U});
  return {word, join(value, "U"), [=](const Thread&) { return value; }};
}

Expression Builder::position() {
  const u32 width = geometry_.threads[0];
  const u32 height = geometry_.threads[1];
  switch (below(8)) {
    case 0:
      return {word, "x", [=](const Thread& t) { return t.index % width; }};
    case 1:
      return {word, "y", [=](const Thread& t) { return t.index / width % height; }};
    case 2:
      return {word, "(t % 32)", [](const Thread& t) { return t.index % 32; }};
    case 3:
      return {word, "(t / 32)", [](const Thread& t) { return t.index / 32; }};
    case 4:
    case 5:
      return {word, "t", [](const Thread& t) { return t.index; }};
    default:
      return {word, "g", [](const Thread& t) { return t.rank; }};
  }
}

Expression Builder::uniform_leaf(const Context& context) {
  // Threads in one iteration agree on the counters, whatever the trip counts.
  if (context.loops > 0 && one_in(2)) {
    const unsigned level = below(context.loops);
    return {{32, true}, join("i", level), [=](const Thread& t) { return t.counters[level]; }};
  }
  switch (below(4)) {
    case 0:
      return {word, "p", [](const Thread& t) { return t.group->parameter; }};
    case 1:
      return {word, "group", [](const Thread& t) { return t.group->index; }};
    case 2:
      return {word, "in[group]", [](const Thread& t) { return input_word(t.group->index); }};
    default:
      return constant();
  }
}

/// A position times a small stride, plus offsets that take it near the end of a narrow type.
Expression Builder::affine(const Context& context, Type type) {
  const Expression base = position();
  const Expression shift = remainder(uniform_leaf(context), 64);
  const int stride = pick({1, 1, 1, 2, 3, 4, 17, -1});
  const int offset = pick({0, 1, -5, -40, 100, 240, 32'750, 65'500});
  const std::string sum = type.bits < 32 ? "i32" : type.name();
  return {type,
          type.cast(join(sum, "(", base.text, ") * ", sum, "(", stride, ") + ", sum, "(",
                         shift.text, ") + ", sum, "(", offset, ")")),
          [=](const Thread& t) {
            return type.wrap((base.value(t) * static_cast<u64>(stride)) + shift.value(t) + offset);
          }};
}

Expression Builder::input(const Context& context) {
  const Expression index = one_in(4) ? variable(any_variable()) : affine(context, any_type());
  const bool narrow = one_in(4);
  const std::string array = narrow ? "bytes" : "in";
  const auto load = [=](u64 at) -> u64 { return narrow ? input_byte(at) : input_word(at); };
  if (index.type.bits == 8) {
    return {word, join("u32(", array, "[", index.text, " + 128])"),
            [=](const Thread& t) { return load(index.value(t) + 128); }};
  }
  if (one_in(2)) {
    return {
        word, join("(u64(", index.text, ") < input_size ? ", array, "[", index.text, "] : 9U)"),
        [=](const Thread& t) { return index.value(t) < input_size ? load(index.value(t)) : 9; }};
  }
  const Expression wrapped = remainder(index, pick({64U, 251U, input_size}));
  return {word, join("u32(", array, "[", wrapped.text, "])"),
          [=](const Thread& t) { return load(wrapped.value(t)); }};
}

Expression Builder::leaf(const Context& context) {
  if (context.reading && one_in(2)) {
    const Expression from = one_in(2) ? affine(context, word) : variable(any_variable());
    if (features_.atomics && one_in(3)) {
      const Expression at = remainder(from, tally_size);
      return {word, join("tally[", at.text, "]"),
              [=](const Thread& t) { return t.group->tally[at.value(t)]; }};
    }
    const Expression at = remainder(from, geometry_.group_size());
    return {word, join("shared[", at.text, "]"),
            [=](const Thread& t) { return t.group->shared[at.value(t)]; }};
  }
  if (features_.private_array && one_in(4)) {
    const Expression at = remainder(leaf(context), private_size);
    return {word, join("local[", at.text, "]"),
            [=](const Thread& t) { return t.local[at.value(t)]; }};
  }
  switch (below(8)) {
    case 0:
      return uniform_leaf(context);
    case 1:
      return position();
    case 2:
      return affine(context, any_type());
    case 3:
      return input(context);
    default:
      return variable(any_variable());
  }
}

Expression Builder::operation(const Context& context, unsigned depth, bool uniform) {
  const Operator op = operators[below(one_in(2) ? 5 : std::size(operators))];
  const Expression a = expression(context, depth - 1, uniform);
  const Expression b = expression(context, depth - 1, uniform);
  const Type type = one_in(3) ? any_type() : a.type;
  return {type, spell(op.pattern, type, a, b), [=](const Thread& t) {
            return type.wrap(op.apply(type, type.wrap(a.value(t)), type.wrap(b.value(t))));
          }};
}

Expression Builder::expression(const Context& context, unsigned depth, bool uniform) {
  if (depth > 0 && one_in(2)) return operation(context, depth, uniform);
  return uniform ? uniform_leaf(context) : leaf(context);
}

Expression Builder::condition(const Context& context, bool uniform) {
  if (!uniform && one_in(6)) {
    const Expression a = condition(context);
    const Expression b = condition(context, one_in(3));
    const bool both = one_in(2);
    return {word, join("(", a.text, both ? " && " : " || ", b.text, ")"), [=](const Thread& t) {
              return both ? a.value(t) & b.value(t) : a.value(t) | b.value(t);
            }};
  }
  if (!uniform && one_in(3)) {
    const Expression a = position();
    const u32 limit = 1 + below(geometry_.group_size());
    const bool under = one_in(2);
    return {word, join("(", a.text, under ? " < " : " >= ", limit, "U)"),
            [=](const Thread& t) { return (a.value(t) < limit) == under; }};
  }
  const Expression a = expression(context, 1, uniform);
  const Expression residue = remainder(a, pick({2U, 3U, 4U, 5U}));
  const bool zero = one_in(2);
  return {word, join("(", residue.text, zero ? " == 0)" : " != 0)"),
          [=](const Thread& t) { return (residue.value(t) == 0) == zero; }};
}

}  // namespace fuzz
