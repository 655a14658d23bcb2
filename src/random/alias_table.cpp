// Builds Tandem's alias table. Weights are read as bits and all else is integer arithmetic, so the
// table is the same everywhere, also in a process that flushes subnormal numbers to zero.

#include "random/alias_table.hpp"

#include <algorithm>
#include <bit>
#include <climits>
#include <string>

#include <ingot/core/errors.hpp>

namespace ingot::detail::tandem {
namespace {

int bit_length(std::uint64_t value) { return 64 - std::countl_zero(value); }

/// A double as `significand * 2^exponent`.
struct Weight {
  explicit Weight(double value) {
    const auto bits = std::bit_cast<std::uint64_t>(value);
    const auto biased = static_cast<int>((bits >> 52U) & 0x7ffU);
    constexpr std::uint64_t leading_one = std::uint64_t{1} << 52U;
    significand = (bits % leading_one) + (biased == 0 ? 0 : leading_one);
    exponent = std::max(biased, 1) - 1075;
    finite = biased != 0x7ff;
    negative = bits >> 63U != 0 && significand != 0;
  }

  /// `ceil(weight * 2^scale)`, which must fit.
  [[nodiscard]] std::uint64_t mass(int scale) const {
    if (significand == 0) return 0;
    const int shift = exponent + scale;
    if (shift >= 0) return significand << shift;
    return shift <= -64 ? 1 : ((significand - 1) >> -shift) + 1;
  }

  std::uint64_t significand;
  int exponent;
  bool finite;
  bool negative;
};

/// Checks the weights, and gives the floor of the largest one's logarithm.
int checked_magnitude(std::span<const double> weights) {
  if (weights.empty()) throw Error("ChoiceTable: the weights are empty. Give at least one.");
  if (weights.size() > UINT32_MAX) {
    throw Error("ChoiceTable: there are " + std::to_string(weights.size()) +
                " weights, and a table holds fewer than 2^32.");
  }
  int largest = INT_MIN;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    const Weight weight(weights[i]);
    if (!weight.finite || weight.negative) {
      throw Error("ChoiceTable: the weight at index " + std::to_string(i) + " is " +
                  (weight.finite ? "negative" : "not finite") +
                  ". Weights must be finite, and zero or more.");
    }
    if (weight.significand == 0) continue;
    largest = std::max(largest, weight.exponent + bit_length(weight.significand) - 1);
  }
  if (largest == INT_MIN) {
    throw Error("ChoiceTable: the weights are all zero, from index 0 to " +
                std::to_string(weights.size() - 1) + ". Make at least one positive.");
  }
  return largest;
}

std::uint64_t total_mass(std::span<const double> weights, int scale) {
  std::uint64_t total = 0;
  for (const double weight : weights) total += Weight(weight).mass(scale);
  return total;
}

/// Tops up each short column from the first one that is not short.
void level(std::vector<ChoiceColumn>& columns, std::uint64_t capacity) {
  const auto is_short = [&](std::size_t i) { return columns[i].cut < capacity; };
  std::size_t donor = 0;
  for (std::size_t visited = 0; visited < columns.size(); ++visited) {
    for (std::size_t needy = visited; needy <= visited && is_short(needy); needy = donor) {
      while (is_short(donor)) ++donor;
      columns[needy].alias = static_cast<std::uint32_t>(donor);
      columns[donor].cut -= capacity - columns[needy].cut;
    }
  }
}

}  // namespace

AliasTable build_alias_table(std::span<const double> weights) {
  const std::uint64_t count = weights.size();
  const int first_scale = 63 - bit_length(count) - checked_magnitude(weights);
  const int scale = first_scale + 63 - bit_length(total_mass(weights, first_scale));

  std::vector<ChoiceColumn> columns(count);
  std::uint64_t total = 0;
  for (std::uint32_t i = 0; i < count; ++i) {
    columns[i] = {Weight(weights[i]).mass(scale), i};
    total += columns[i].cut;
  }
  const std::uint64_t padding = (count - (total % count)) % count;
  const auto by_cut = [](const ChoiceColumn& a, const ChoiceColumn& b) { return a.cut < b.cut; };
  std::max_element(columns.begin(), columns.end(), by_cut)->cut += padding;

  const std::uint64_t capacity = (total + padding) / count;
  level(columns, capacity);
  return {std::move(columns), capacity};
}

}  // namespace ingot::detail::tandem
