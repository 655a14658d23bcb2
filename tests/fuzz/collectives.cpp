// SIMD-group and quad-group functions, modelled by plain loops over the active lanes.

#include <array>
#include <iterator>
#include <optional>

#include "fuzz/builder.hpp"

namespace fuzz {
namespace {

/// One lane's view of a call.
struct Call {
  const std::array<std::optional<u64>, 32>& offered;  ///< Empty where a lane is not active.
  Type type;
  u32 lane;
  u32 operand;
  u32 width;  ///< 32, or 4 for a quad-group.

  [[nodiscard]] u32 first() const { return lane - (lane % width); }

  [[nodiscard]] u64 from(u32 source) const {
    const bool active = source / width == lane / width && offered[source].has_value();
    return *offered[active ? source : lane];
  }

  /// Folds `step(total, value, place)` over the active lanes from the first up to `end`.
  template <class Step>
  [[nodiscard]] u64 fold(u64 total, u32 end, Step step) const {
    for (u32 other = first(); other < end; ++other) {
      if (offered[other]) total = step(total, *offered[other], other - first());
    }
    return total;
  }

  [[nodiscard]] u64 sum(u32 end) const {
    return fold(0, end, [](u64 total, u64 value, u32) { return total + value; });
  }

  [[nodiscard]] u64 ballot() const {
    return fold(0, first() + width,
                [](u64 mask, u64 value, u32 place) { return mask | ((value & 1U) << place); });
  }

  /// The filling data is the complement of the data.
  [[nodiscard]] u64 rotated(int distance) const {
    const int place = static_cast<int>(lane % 4) + distance;
    const u32 source = lane - (lane % 4) + static_cast<u32>((place + 4) % 4);
    return offered[source] && (place < 0 || place > 3) ? ~from(source) : from(source);
  }
};

/// In `pattern`, # is "simd" or "quad", V the value, T its type and K the operand.
struct Collective {
  const char* pattern;
  u64 (*result)(const Call& call);
};

constexpr Collective collectives[] = {
    {"#_shuffle(V, K)", [](const Call& c) { return c.from(c.first() + c.operand); }},
    {"#_shuffle_xor(V, K)", [](const Call& c) { return c.from(c.lane ^ c.operand); }},
    {"#_shuffle_up(V, K)", [](const Call& c) { return c.from(c.lane - c.operand); }},
    {"#_shuffle_down(V, K)", [](const Call& c) { return c.from(c.lane + c.operand); }},
    {"#_ballot((V & 1) != 0)", [](const Call& c) { return c.ballot(); }},
    {"#_ballot((V & 1) != 0) * 0x9e3779b97f4a7c15U >> 32",
     [](const Call& c) { return (c.ballot() * 0x9e37'79b9'7f4a'7c15U) >> 32U; }},
    {"#_vote_any(#_ballot((V & 1) != 0))", [](const Call& c) -> u64 { return c.ballot() != 0; }},
    {"#_shuffle_and_fill_down(V, T(~V), K % 4, 4)",
     [](const Call& c) { return c.rotated(static_cast<int>(c.operand % 4)); }},
    {"#_shuffle_and_fill_up(V, T(~V), K % 4, 4)",
     [](const Call& c) { return c.rotated(-static_cast<int>(c.operand % 4)); }},
    {"simd_sum(V)", [](const Call& c) { return c.sum(32); }},
    {"simd_prefix_inclusive_sum(V)", [](const Call& c) { return c.sum(c.lane + 1); }},
    {"simd_max(V)",
     [](const Call& c) {
       return c.fold(c.from(c.lane), 32, [&](u64 most, u64 value, u32) {
         return c.type.less(most, value) ? value : most;
       });
     }},
};

}  // namespace

Statement Builder::collective(const Context& context) {
  has_collective_ = true;
  // Reductions take longest to compile, so they come less often.
  const u32 kind = below(std::size(collectives) - (one_in(2) ? 3 : 0));
  const Collective chosen = collectives[kind];
  const u32 width = chosen.pattern[0] == '#' && one_in(4) ? 4 : 32;
  const Expression value = expression(context, 1);
  const bool per_lane = kind == 0 && one_in(2);
  const Expression operand = one_in(2) ? constant() : expression(context, 0, !per_lane);
  const unsigned target = any_variable();
  const Type type = variables_[target];

  std::string call;
  for (const char* at = chosen.pattern; *at != '\0'; ++at) {
    switch (*at) {
      case '#':
        call += width == 4 ? "quad" : "simd";
        break;
      case 'V':
        call += value.type.cast(value.text);
        break;
      case 'T':
        call += value.type.name();
        break;
      case 'K':
        call += join("u32(", operand.text, ") % ", width);
        break;
      default:
        call += *at;
    }
  }
  const bool gives_mask = call.find("_ballot") != std::string::npos;

  return {
      join("v", target, " ^= ", type.cast(call), ";\n"), [=](const Threads& threads) {
        std::vector<std::array<std::optional<u64>, 32>> offered((threads.back()->index / 32) + 1);
        for (const Thread* t : threads) offered[t->index / 32][t->index % 32] = value.value(*t);
        for (Thread* t : threads) {
          const u64 result = chosen.result({offered[t->index / 32], value.type, t->index % 32,
                                            static_cast<u32>(operand.value(*t) % width), width});
          t->variables[target] ^= type.wrap(gives_mask ? result : value.type.wrap(result));
        }
      }};
}

}  // namespace fuzz
