#include "launch/facts.hpp"

#include <algorithm>
#include <cstring>

#include "abi/stray_pointers.hpp"
#include "base/shipped.hpp"
#include "launch/checks.hpp"
#include "runtime/memory/allocation.hpp"

namespace ingot::launcher {
namespace {

using abi::Facts;
using runtime::Allocation;

constexpr Index narrow_limit = Index{1} << 31U;
constexpr std::size_t most_allocations = 0xff00;

bool is_narrow(Index value) { return value >= 0 && value < narrow_limit; }

/// Wrapped memory can be part of another allocation, or end where that starts.
bool overlaps_another(const Allocation& own, std::span<const Allocation* const> all) {
  return std::ranges::any_of(all, [&](const Allocation* other) {
    return other != nullptr && other != &own && (own.foreign || other->foreign) &&
           std::less_equal()(own.data, other->data + other->capacity) &&
           std::less_equal()(other->data, own.data + own.capacity);
  });
}

bool wants_round(const compiler::Analysis& analysis, bool coalesces) {
  return coalesces && analysis.chosen_threads != 0;
}

Facts::Stride kind_of(Index stride, bool rounds) {
  if (stride == 0) return Facts::Stride::zero;
  if (stride == 1) return Facts::Stride::one;
  if (!is_narrow(stride)) return Facts::Stride::any;
  return rounds && stride % Facts::grain == 0 ? Facts::Stride::round : Facts::Stride::narrow;
}

template <class T>
T read(std::span<const std::byte> block, std::uint32_t offset) {
  T value;
  std::memcpy(&value, block.data() + offset, sizeof(T));
  return value;
}

void observe_integers(Facts& facts, const compiler::Analysis& analysis,
                      std::span<const std::byte> block, bool coalesces) {
  const auto first_extent = [&](Index value) {
    const auto found = std::ranges::find_if(analysis.extents, [&](std::uint32_t offset) {
      return read<Index>(block, offset) == value;
    });
    return found == analysis.extents.end()
               ? Facts::unknown
               : static_cast<std::uint16_t>(found - analysis.extents.begin());
  };
  const bool rounds = wants_round(analysis, coalesces);
  facts.extents.resize(analysis.extents.size());
  std::ranges::transform(analysis.extents, facts.extents.begin(), [&](std::uint32_t offset) {
    const auto extent = read<Index>(block, offset);
    return Facts::Extent{first_extent(extent), is_narrow(extent),
                         rounds && extent % Facts::grain == 0};
  });
  facts.strides.resize(analysis.strides.size());
  std::ranges::transform(analysis.strides, facts.strides.begin(),
                         [&](const compiler::StrideSlot& slot) {
                           return kind_of(read<Index>(block, slot.offset), rounds);
                         });
  facts.counts.resize(analysis.counts.size());
  std::ranges::transform(analysis.counts, facts.counts.begin(), [&](const compiler::Span& span) {
    return first_extent(span.size == 4 ? read<std::int32_t>(block, span.offset)
                                       : read<Index>(block, span.offset));
  });
}

}  // namespace

void observe_groups(Facts& facts, Dim3 groups, Dim3 threads) {
  facts.threads = threads;
  facts.narrow_grid = is_narrow(groups.x * threads.x);
  facts.large_range = false;
}

void observe_range(Facts& facts, Dim3 range, int rank, bool coalesces) {
  constexpr Index group = 256;
  Index width = group;
  if (rank > 1) width = coalesces && range.x > 96 ? 128 : 32;
  if (rank > 1 && range.x <= 16) width = range.x <= 4 ? 4 : 16;
  const Index depth =
      coalesces && rank == 3 && range.y <= 4 ? std::max<Index>(group / width / 4, 1) : 1;
  facts.threads = rank == 1 ? Dim3(group) : Dim3(width, group / width / depth, depth);
  // The margin keeps the indices of a last, partly filled group narrow too.
  facts.narrow_grid = is_narrow(std::max({range.x, range.y, range.z}) + (16 * group));
  facts.large_range =
      coalesces && range.count() >= (Index{1} << 20U) && (rank == 1 || range.y >= 64);
}

void observe_scarcity(Facts& facts, Dim3 range, Device device) {
  // Shipped variants must serve on any number of cores.
  static const bool ships = !shipped_targets().empty();
  const Index cores = ships ? 16 : device.limits().cores;
  if (cores > 1 && range.count() <= 12 * cores) facts.threads = range.count() < 4 * cores ? 1 : 4;
}

void observe_pointers(Facts& facts, std::span<const compiler::PointerSlot> slots,
                      std::span<const Allocation* const> targets, std::span<const std::byte> block,
                      bool coalesces) {
  facts.pointers.resize(targets.size());
  for (std::size_t i = 0; i < targets.size(); ++i) {
    const auto first =
        static_cast<std::size_t>(std::ranges::find(targets, targets[i]) - targets.begin());
    const bool known = targets[i] != nullptr && first < most_allocations &&
                       !overlaps_another(*targets[i], targets);
    facts.pointers[i] = {known ? static_cast<std::uint16_t>(first) : Facts::unknown,
                         coalesces && read<std::uintptr_t>(block, slots[i].offset) % 16 == 0};
    if (targets[i] != nullptr) continue;
    const bool null = read<std::uintptr_t>(block, slots[i].offset) == 0;
    facts.pointers[i] = {null ? abi::null_pointer : abi::stray_pointer, false};
  }
}

void observe_arguments(Facts& facts, const compiler::Analysis& analysis, const Binding& binding,
                       bool coalesces) {
  facts.host_visible = analysis.synchronizes && binding.host_visible();
  observe_pointers(facts, analysis.pointers, binding.targets(), binding.block(), coalesces);
  observe_integers(facts, analysis, binding.block(), coalesces);
}

void assume_plain_arguments(Facts& facts, const compiler::Analysis& analysis, bool coalesces) {
  for (std::size_t i = 0; i < analysis.pointers.size(); ++i) {
    facts.pointers.push_back(
        {i < most_allocations ? static_cast<std::uint16_t>(i) : Facts::unknown, coalesces});
  }
  const bool rounds = wants_round(analysis, coalesces);
  for (std::size_t i = 0; i < analysis.extents.size(); ++i) {
    facts.extents.push_back({static_cast<std::uint16_t>(i), true, rounds});
  }
  for (const compiler::StrideSlot& slot : analysis.strides) {
    facts.strides.push_back(kind_of(slot.last ? 1 : Facts::grain, rounds));
  }
  facts.counts.assign(analysis.counts.size(), Facts::unknown);
}

Facts facts_for_gpu(const Facts& facts, const compiler::Analysis& from,
                    const compiler::Analysis& to) {
  if (from.bitcode == to.bitcode) return facts;
  Facts moved;
  moved.threads = to.chosen_threads != 0 ? to.chosen_threads : facts.threads;
  moved.narrow_grid = facts.narrow_grid;
  assume_plain_arguments(moved, to, true);
  for (std::size_t i = 0; i < to.strides.size(); ++i) {
    const auto seen =
        std::ranges::find(from.strides, to.strides[i].offset, &compiler::StrideSlot::offset);
    if (seen == from.strides.end()) continue;
    moved.strides[i] = facts.strides[static_cast<std::size_t>(seen - from.strides.begin())];
  }
  return moved;
}

Facts coarsened(Facts facts) {
  for (Facts::Pointer& pointer : facts.pointers) pointer.aligned = false;
  std::uint16_t index = 0;
  for (Facts::Extent& extent : facts.extents) extent = {index++, extent.narrow, false};
  std::ranges::fill(facts.counts, Facts::unknown);
  return facts;
}

bool satisfies(const Facts& actual, const Facts& assumed) {
  const auto implies = [](bool premise, bool conclusion) { return !premise || conclusion; };
  const auto same_extent = [&](std::uint16_t a, std::uint16_t b) {
    return a != Facts::unknown && actual.extents[a].equals == actual.extents[b].equals;
  };
  bool holds = implies(assumed.knows_threads(), actual.threads == assumed.threads) &&
               implies(assumed.narrow_grid, actual.narrow_grid) &&
               implies(actual.host_visible, assumed.host_visible);
  for (std::size_t i = 0; i < actual.pointers.size(); ++i) {
    holds &= actual.pointers[i].allocation == assumed.pointers[i].allocation &&
             implies(assumed.pointers[i].aligned, actual.pointers[i].aligned);
  }
  for (std::size_t i = 0; i < actual.extents.size(); ++i) {
    holds &= same_extent(static_cast<std::uint16_t>(i), assumed.extents[i].equals) &&
             implies(assumed.extents[i].narrow, actual.extents[i].narrow) &&
             implies(assumed.extents[i].round, actual.extents[i].round);
  }
  for (std::size_t i = 0; i < actual.counts.size(); ++i) {
    holds &=
        assumed.counts[i] == Facts::unknown || same_extent(actual.counts[i], assumed.counts[i]);
  }
  return holds && actual.strides == assumed.strides;
}

bool can_serve(const Facts& assumed, Facts actual, int rank) {
  using enum Facts::Stride;
  if (rank > 0) actual.threads = assumed.threads;
  for (std::size_t i = 0; i < actual.pointers.size(); ++i) {
    std::uint16_t& allocation = actual.pointers[i].allocation;
    if (assumed.pointers[i].allocation == Facts::unknown && !abi::is_stray(allocation))
      allocation = Facts::unknown;
  }
  for (std::size_t i = 0; i < actual.strides.size(); ++i) {
    if (assumed.strides[i] == any || (assumed.strides[i] == narrow && actual.strides[i] != any))
      actual.strides[i] = assumed.strides[i];
  }
  return satisfies(actual, assumed);
}

Facts general_facts(const compiler::Request& request, const compiler::Analysis& analysis,
                    Dim3 threads) {
  Facts facts{.narrow_grid = true};
  if (request.rank > 0) observe_range(facts, Dim3(32), request.rank, false);
  // A thread that is a group by itself has its own loops, which must not become a vector's lanes.
  const bool alone = threads == Dim3(1) && !analysis.uses_simd_groups;
  if (request.rank == 0 &&
      (alone || request.options.required_threads || analysis.chosen_threads != 0)) {
    facts.threads = threads;
  }
  facts.pointers.assign(analysis.pointers.size(), {Facts::unknown, false});
  for (std::size_t i = 0; i < analysis.extents.size(); ++i) {
    facts.extents.push_back({static_cast<std::uint16_t>(i), true, false});
  }
  facts.strides.assign(analysis.strides.size(), Facts::Stride::any);
  facts.counts.assign(analysis.counts.size(), Facts::unknown);
  return facts;
}

Facts carried_over(const Facts& facts, std::span<const compiler::PointerSlot> from,
                   const compiler::Analysis& to, std::span<const std::byte> block, bool coalesces) {
  Facts moved = facts;
  moved.host_visible &= to.synchronizes;
  moved.pointers.clear();
  std::vector<std::uint16_t> old_numbers;
  for (const compiler::PointerSlot& slot : to.pointers) {
    const auto seen = std::ranges::find(from, slot.offset, &compiler::PointerSlot::offset);
    Facts::Pointer pointer{Facts::unknown, false};
    if (seen != from.end()) pointer = facts.pointers[static_cast<std::size_t>(seen - from.begin())];
    old_numbers.push_back(pointer.allocation);
    if (pointer.allocation < most_allocations) {
      pointer.allocation = static_cast<std::uint16_t>(
          std::ranges::find(old_numbers, pointer.allocation) - old_numbers.begin());
    }
    moved.pointers.push_back(pointer);
  }
  observe_integers(moved, to, block, coalesces);
  return moved;
}

std::vector<std::string> describe(const Facts& facts) {
  std::vector<std::string> phrases;
  const auto add_share = [&](auto some, std::size_t all, const std::string& what) {
    if (some > 0)
      phrases.push_back(std::to_string(some) + " of " + std::to_string(all) + " " + what);
  };
  if (facts.knows_threads()) phrases.push_back("groups of " + describe(facts.threads) + " threads");
  std::size_t separate = 0;
  for (const Facts::Pointer& pointer : facts.pointers) {
    const auto sharers =
        std::ranges::count(facts.pointers, pointer.allocation, &Facts::Pointer::allocation);
    if (pointer.allocation < most_allocations && sharers == 1) ++separate;
  }
  add_share(separate, facts.pointers.size(), "arrays alias no other");
  add_share(std::ranges::count(facts.pointers, true, &Facts::Pointer::aligned),
            facts.pointers.size(), "arrays are aligned to 16 bytes");
  add_share(std::ranges::count(facts.strides, Facts::Stride::one), facts.strides.size(),
            "strides are 1");
  add_share(std::ranges::count_if(facts.extents,
                                  [&](const Facts::Extent& extent) {
                                    return std::ranges::count(facts.extents, extent.equals,
                                                              &Facts::Extent::equals) > 1;
                                  }),
            facts.extents.size(), "extents equal another");
  add_share(std::ranges::count(facts.extents, true, &Facts::Extent::narrow), facts.extents.size(),
            "extents fit 32 bits");
  add_share(std::ranges::count(facts.extents, true, &Facts::Extent::round), facts.extents.size(),
            "extents are multiples of 8");
  add_share(facts.counts.size() -
                static_cast<std::size_t>(std::ranges::count(facts.counts, Facts::unknown)),
            facts.counts.size(), "integer limits equal an extent");
  return phrases;
}

}  // namespace ingot::launcher
