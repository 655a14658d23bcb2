// Checks a range that a kernel maps onto the device's own, and prepares the mapping.

#include <algorithm>
#include <bit>

#include <ingot/detail/launch/ranges.hpp>

#include "launch/checks.hpp"
#include "launch/names.hpp"

namespace ingot::detail {
namespace {

using std::to_string;

[[noreturn]] void refuse(const GivenRange& range, const Launch& config, const std::string& reason) {
  launcher::refuse_launch(
      launcher::name_of({nullptr, range.signature, nullptr, 0, 0}, config.options),
      range.action + (" " + reason));
}

/// Bounds that are the wrong way round hold no index, as in a loop.
Index extent_of(const GivenRange& range, const Launch& config, int d) {
  const Index end = range.end[d];
  if (range.begin == nullptr) return end;
  const Index begin = range.begin[d];
  Index extent = 0;
  if (end > begin && __builtin_sub_overflow(end, begin, &extent)) {
    refuse(range, config,
           "from " + to_string(begin) + " to " + to_string(end) +
               " has more indices than an Index can count.");
  }
  return extent;
}

void check_limits(const GivenRange& range, const Launch& config, int d) {
  const Index first = range.begin == nullptr ? 0 : range.begin[d];
  const auto [least, most] = range.limits[d];
  const Index last = range.end[d] - 1;
  if (first >= least && last <= most) return;
  refuse(range, config,
         "has indices from " + to_string(first) + " to " + to_string(last) + ", and parameter " +
             to_string(d + 1) + " holds only those from " + to_string(least) + " to " +
             to_string(most) + ". Take an Index.");
}

/// With 2^shift the least power that reaches `extent`, the factor is 2^(63 + shift) / extent,
/// rounded up. Its error is then too small to change the quotient of any number below 2^63.
Divisor divisor_of(Index extent) {
  const auto divisor = static_cast<std::uint64_t>(extent);
  const auto shift = static_cast<std::uint32_t>(std::bit_width(divisor - 1));
  const auto factor =
      static_cast<std::uint64_t>((((Uint128{1} << (63 + shift)) - 1) / divisor) + 1);
  return {factor, static_cast<std::uint32_t>(((factor - 1) >> 32U) + 1), shift};
}

}  // namespace

Index survey_range(const GivenRange& range, const Launch& config, Index* extents,
                   Divisor* divisors) {
  for (int d = 0; d < range.rank; ++d) extents[d] = extent_of(range, config, d);
  const std::string objection = launcher::objection_to_range(extents, range.rank, config);
  if (!objection.empty()) refuse(range, config, objection);
  if (std::count(extents, extents + range.rank, 0) > 0) return 0;
  Index count = 1;
  for (int d = 0; d < range.rank; ++d) {
    check_limits(range, config, d);
    divisors[d] = divisor_of(extents[d]);
    count *= extents[d];
  }
  return count;
}

}  // namespace ingot::detail
