#include "compiler/analysis/regions.hpp"

#include <llvm/IR/Constants.h>

#include <numeric>

namespace ingot::compiler {
namespace {

using namespace llvm;
using abi::loan::Kind;

// Past either of these, regions are no longer told apart by the way to them.
constexpr int most_depth = 6;
constexpr std::uint32_t most_apart = 1024;

/// Whether `size` bytes at `first` overlap those at `offset` from some repeat of the member.
bool overlaps(const HostMember& member, std::int64_t offset, std::int64_t bytes, std::int64_t first,
              std::int64_t size) {
  std::int64_t start = member.offset + offset;
  if (member.repeats > 1 && first >= start + bytes) {
    const auto last = static_cast<std::int64_t>(member.repeats) - 1;
    start += std::min(((first - start - bytes) / member.stride) + 1, last) * member.stride;
  }
  return first < start + bytes && start < first + size;
}

}  // namespace

bool Regions::Class::stands_for(const HostMember& selector) const {
  return selector.kind == Kind::code && any_of(type.roles, [&](const abi::loan::Role& role) {
           return role.key == selector.key && role.offset == start;
         });
}

Regions::Regions(const Function& entry) {
  const MDNode* classes = entry.getMetadata(borrows_metadata);
  if (classes == nullptr) return;
  for (const auto [index, operand] : enumerate(classes->operands())) {
    if (const auto* pair = cast_or_null<MDNode>(operand)) {
      classes_.push_back({index, HostType::of(cast<MDNode>(pair->getOperand(0))),
                          mdconst::extract<ConstantInt>(pair->getOperand(1))->getSExtValue()});
    }
  }
  regions_.push_back({.type = &type_of(entry.getMetadata(abi::loan::type_metadata))});
}

const HostType& Regions::type_of(const MDNode* node) {
  const auto [entry, fresh] = types_.try_emplace(node);
  HostType& type = entry->second;
  if (!fresh) return type;
  type = HostType::of(node);
  const std::size_t own = type.members.size();
  for (std::size_t i = 0; i < type.members.size(); ++i) {
    const HostMember selector = type.members[i];
    for (const Class& known : classes_) {
      if (!known.stands_for(selector)) continue;
      for (const HostMember& inner : known.type.members) {
        HostMember member = shifted(inner, selector.offset + selector.header - known.start);
        const auto same = [&](const HostMember& other) { return other.offset == member.offset; };
        if (any_of(ArrayRef(type.members).take_front(type.is_base && i == 0 ? own : 0), same) ||
            (member.repeats > 1 && selector.repeats > 1)) {
          continue;
        }
        if (selector.repeats > 1) {
          member.repeats = selector.repeats;
          member.stride = selector.stride;
          for (abi::loan::Condition& condition : member.conditions)
            condition.stride = member.stride;
        }
        member.conditions.insert(member.conditions.begin(),
                                 {selector.offset, selector.stride, known.index, 0});
        member.conditions.insert(member.conditions.begin(), selector.conditions.begin(),
                                 selector.conditions.end());
        member.name = abi::loan::joined_names(selector.name, member.name);
        type.members.push_back(std::move(member));
      }
    }
  }
  return type;
}

std::uint32_t Regions::behind(std::uint32_t region, const HostMember& member) {
  Region& parent = regions_[region];
  const auto [child, fresh] = parent.children.try_emplace(&member, size());
  if (!fresh) return child->second;

  const HostType& type = type_of(member.type);
  bool merges = parent.is_merged || parent.type->is_base || (region != 0 && size() > most_apart);
  int depth = 0;
  for (std::uint32_t above = region; above != 0; above = regions_[above].parent)
    merges |= regions_[above].type == &type || ++depth >= most_depth;
  // The nodes of all containers of one type are one region.
  const void* key = member.is_link ? static_cast<const void*>(&type) : &member;
  merges |= member.is_link;
  if (merges) child->second = merged_.try_emplace(key, size()).first->second;
  if (child->second == size()) {
    regions_.push_back({.type = &type,
                        .via = &member,
                        .parent = region,
                        .name = abi::loan::joined_names(parent.element_name(), member.name),
                        .is_sequence = member.kind != Kind::object,
                        .is_slot = region == 0 && member.repeats == 1 && !merges,
                        .is_merged = merges});
  }
  return child->second;
}

Offsets Regions::start_of(std::uint32_t region) const {
  const Region& found = regions_[region];
  if (!found.is_sequence) return {found.via->start, 0};
  return found.type->members.empty() ? Offsets::any() : Offsets{0, found.type->size};
}

SmallVector<Regions::Hit, 2> Regions::hits(std::uint32_t region, Bytes bytes, bool headers) const {
  const Region& found = regions_[region];
  const std::int64_t element = found.type->size;
  SmallVector<Hit, 2> result;
  if (found.type->members.empty()) return result;
  if (found.is_sequence) {
    const std::int64_t step = std::gcd(bytes.at.step, element);
    bytes.at = {((bytes.at.first % element) + element) % element, step == element ? 0 : step};
    // Whole elements are copied from the start of one. Any other copy stays in its member.
    if (bytes.size > element) bytes.size = bytes.at.first == 0 ? element : 1;
  }
  for (const HostMember& member : found.type->members) {
    SmallVector<std::pair<std::int64_t, std::int64_t>, 3> parts{{0, word_bytes}};
    for (const std::int64_t other : member.companions) parts.emplace_back(other, word_bytes);
    if (headers) parts = {{member.header, static_cast<std::int64_t>(member.header_bytes)}};
    const bool certain = !bytes.at.blurred() && any_of(parts, [&](const auto& part) {
      return overlaps(member, part.first, part.second, bytes.at.first, bytes.size);
    });
    if (certain || (!bytes.at.exact() && any_of(parts, [&](const auto& part) {
          return bytes.may_overlap({{member.offset + part.first, member.stride}, part.second});
        }))) {
      result.push_back({&member, certain, false});
    }
  }
  for (Hit& hit : result) hit.contested = result.size() > 1 && !hit.member->conditions.empty();
  return result;
}

SmallVector<Regions::Hit, 2> Regions::pointers_in(std::uint32_t region, Bytes bytes) const {
  return hits(region, bytes, false);
}

SmallVector<Regions::Hit, 2> Regions::headers_in(std::uint32_t region, Bytes bytes) const {
  return hits(region, bytes, true);
}

std::vector<abi::loan::Derived> Regions::derived_from(const HostType& base) const {
  std::vector<abi::loan::Derived> found;
  for (const Class& known : classes_) {
    if (known.stands_for(base.members.front()))
      found.push_back({known.index, known.start, static_cast<std::uint64_t>(known.type.size)});
  }
  return found;
}

}  // namespace ingot::compiler
