#include "random/stretch.hpp"

#include <string>

#include <ingot/core/errors.hpp>

namespace ingot::detail::tandem {
namespace {

std::uint64_t draw_bits(const Recipe& recipe) {
  if (recipe.family == Family::below) return recipe.bounds.long_draws ? 64 : 32;
  return recipe.long_values || recipe.family == Family::choice ? 64 : 32;
}

bool draws_pairs(const Recipe& recipe) {
  return recipe.family == Family::normal && !recipe.long_values;
}

/// Tandem defines this family by family.
bool empty_fill_aligns(const Recipe& recipe) {
  return recipe.family != Family::below && recipe.family != Family::exponential &&
         !draws_pairs(recipe);
}

}  // namespace

Stretch stretch_of(const Stream& stream, std::uint64_t position, const Recipe& recipe,
                   std::uint64_t count) {
  if (count == 0 && !empty_fill_aligns(recipe)) return {.stream = stream, .end = position};

  const std::uint64_t width = draw_bits(recipe);
  const bool pairs = draws_pairs(recipe);
  const bool half_pair = pairs && count % 2 == 1;
  const Uint128 first = (Uint128{position} + width - 1) / width;
  const Uint128 end = (first + count + (half_pair ? 1 : 0)) * width;
  if (end > UINT64_MAX) {
    throw Error("Tandem: a fill of " + std::to_string(count) + " elements from position " +
                std::to_string(position) +
                " would reach the stream's end at bit 2^64. Go on with a child, or set_position.");
  }
  return {.stream = stream,
          .first_word = static_cast<std::uint64_t>(first) * (width / 32),
          .values = pairs ? count / 2 : count,
          .half_pair = half_pair,
          .end = static_cast<std::uint64_t>(end)};
}

}  // namespace ingot::detail::tandem
