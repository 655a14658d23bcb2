// A `[&]` lambda reaches a vector's elements through two pointers, where a `View` has one. So what
// a kernel only reads of an object that the block refers to is copied into the block at each
// launch. Its pointers and sizes then have facts, as a view's do, and a launch that needs nothing
// else of the host's need not wait. The launch makes sure that no other pointer writes to the
// original.

#include <llvm/ADT/MapVector.h>

#include "compiler/analysis/borrowed_accesses.hpp"
#include "compiler/ir.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/primitives.hpp"

#include "abi/stray_pointers.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;
using abi::loan::Hold, abi::loan::Kind;

/// Of one stretch of an object. A larger one is better borrowed.
constexpr std::int64_t most_bytes = 1024;
constexpr std::int64_t copy_alignment = 16;

/// Counted from the start of an object.
struct Stretch {
  std::int64_t first;
  std::int64_t last;

  [[nodiscard]] bool overlaps(const Stretch& other) const {
    return first < other.last && other.first < last;
  }
  void cover(const Stretch& other) {
    *this = {std::min(first, other.first), std::max(last, other.last)};
  }
  friend bool operator==(const Stretch&, const Stretch&) = default;
};

/// All that a launch has to read to follow the member.
Stretch stretch_of(const HostMember& member) {
  const std::int64_t start = member.offset + member.header;
  const auto more = static_cast<std::int64_t>(member.repeats - 1);
  Stretch stretch{start,
                  start + static_cast<std::int64_t>(member.header_bytes) + (more * member.stride)};
  for (const abi::loan::Condition& test : member.conditions) {
    stretch.cover(
        {test.offset, test.offset + (more * test.stride) + static_cast<std::int64_t>(test.size)});
  }
  return stretch;
}

Stretch with_whole_members(Stretch stretch, const HostType& type) {
  for (Stretch before{}; std::exchange(before, stretch) != stretch;) {
    for (const HostMember& member : type.members) {
      if (stretch.overlaps(stretch_of(member))) stretch.cover(stretch_of(member));
    }
  }
  return stretch;
}

void add_fields(BlockLayout& block, const HostMember& member) {
  const auto add = [&](std::int64_t offset, std::uint64_t size, FieldKind kind) {
    block.fields.push_back(
        {static_cast<std::uint32_t>(offset), static_cast<std::uint32_t>(size), kind});
  };
  if (member.repeats > 1) add(member.offset, member.repeats * member.stride, FieldKind::array);
  for (std::int64_t repeat = 0; std::cmp_less(repeat, member.repeats); ++repeat) {
    const std::int64_t at = member.offset + (repeat * member.stride);
    const bool is_view = member.kind == Kind::view && member.conditions.empty();
    if (is_view) add(at, member.fixed, FieldKind::element);
    add(at, word_bytes, member.conditions.empty() ? FieldKind::pointer : FieldKind::variant);
    const std::int64_t rank = std::max<std::int64_t>(member.extent, 1);
    for (std::int64_t i = 0; is_view && i < 2 * rank; ++i)
      add(at + ((1 + i) * word_bytes), word_bytes,
          i < rank ? FieldKind::extent : FieldKind::stride);
  }
}

Value* in_block(IRBuilderBase& builder, const Job& job, std::int64_t offset) {
  return builder.CreateInBoundsPtrAdd(job.entry->getArg(0), builder.getInt64(offset));
}

/// One round, for the references that the block has now.
class Copier {
 public:
  explicit Copier(Job& job)
      : job_(job), origins_(*job.entry), accesses_(borrowed_accesses(origins_)) {
    for (const BorrowedAccess& access : accesses_) {
      if (access.writes) writes_.emplace(access.region, access.bytes);
    }
    blind_writes_ = any_of(origins_.accesses(), [&](const Origins::Access& access) {
      return access.writes && !access.escapes &&
             origins_.may_be(access.pointer, Origins::Kind::unknown);
    });
  }

  bool run() {
    MapVector<std::uint32_t, std::vector<Read>> reads;
    for (const BorrowedAccess& access : accesses_) {
      if (const std::optional<Read> read = as_read(access)) reads[access.region].push_back(*read);
    }
    for (auto& [region, some] : reads) {
      sort(some, [](const Read& a, const Read& b) { return a.stretch.first < b.stretch.first; });
      for (auto next = some.begin(); next != some.end();) {
        const auto first = next;
        Stretch stretch = first->stretch;
        for (; next != some.end() && next->stretch.first <= stretch.last; ++next)
          stretch.cover(next->stretch);
        const std::int64_t object = add_copy(origins_.regions()[region], stretch);
        for (const Read& read : make_range(first, next)) redirect(read, object);
      }
    }
    return !reads.empty();
  }

 private:
  struct Read {
    const BorrowedAccess* access;
    Value* reference;
    Stretch stretch;
  };

  const HostType& own_type(const Regions::Region& region) {
    const auto [entry, fresh] = types_.try_emplace(region.via->type);
    if (fresh) entry->second = HostType::of(region.via->type);
    return entry->second;
  }

  bool may_be_written(const BorrowedAccess& access) {
    // `guard_borrowed` and the launch see to it that containers stay as they are.
    const auto hits = origins_.regions().headers_in(access.region, access.bytes);
    if (access.bytes.at.exact() && access.bytes.size == word_bytes && hits.size() == 1 &&
        hits.front().member->conditions.empty() && hits.front().member->hold != Hold::assignable &&
        is_contained({Kind::object, Kind::range}, hits.front().member->kind)) {
      return false;
    }
    if (blind_writes_ && (is_contained(origins_.exposed_regions(), access.region) ||
                          is_contained(origins_.exposed(), job_.entry->getArg(0)))) {
      return true;
    }
    return any_of(make_range(writes_.equal_range(access.region)),
                  [&](const auto& write) { return write.second.may_overlap(access.bytes); });
  }

  std::optional<Read> as_read(const BorrowedAccess& access) {
    const Regions::Region& region = origins_.regions()[access.region];
    if (access.writes || !isa<LoadInst, MemTransferInst>(access.instruction) ||
        access.instruction->isAtomic() || access.instruction->isVolatile() || !region.is_slot ||
        region.is_sequence || !region.via->conditions.empty() ||
        origins_.borrowed_in(access.pointer).size() != 1 || may_be_written(access)) {
      return std::nullopt;
    }
    Value* reference = access.pointer;
    while (isa<GetElementPtrInst, FreezeInst>(reference))
      reference = cast<Instruction>(reference)->getOperand(0);
    const auto* load = dyn_cast<LoadInst>(reference);
    if (load == nullptr || offset_from(load->getPointerOperand(), job_.entry->getArg(0),
                                       load->getDataLayout()) != region.via->offset) {
      return std::nullopt;
    }
    const HostType& type = own_type(region);
    Stretch stretch{access.bytes.at.first, access.bytes.at.first + access.bytes.size};
    if (!access.bytes.at.exact()) {
      if (type.is_base) return std::nullopt;
      stretch = {0, type.size};
    }
    stretch = with_whole_members(stretch, type);
    if (stretch.first < 0 || stretch.last > type.size || stretch.last - stretch.first > most_bytes)
      return std::nullopt;
    // Nodes lead back to their container, so that has to stay where it is.
    if (any_of(type.members, [&](const HostMember& member) {
          const bool has_links =
              member.is_head ||
              (member.kind == Kind::counted &&
               any_of(HostType::of(member.type).members,
                      [](const HostMember& inner) { return inner.is_link && !inner.is_head; }));
          return stretch.overlaps(stretch_of(member)) && has_links;
        })) {
      return std::nullopt;
    }
    return Read{&access, reference, stretch};
  }

  /// Returns where in the block the reference would point, had all its object been copied.
  std::int64_t add_copy(const Regions::Region& region, Stretch stretch) {
    const HostType& type = own_type(region);
    const std::int64_t skew =
        stretch.first %
        std::min<std::int64_t>(static_cast<std::int64_t>(type.alignment), copy_alignment);
    const std::int64_t size = stretch.last - stretch.first;
    const auto to =
        static_cast<std::int64_t>(job_.extend_block(
            skew + size, Align(std::min<std::uint64_t>(type.alignment, copy_alignment)))) +
        skew;
    const std::int64_t object = to - stretch.first;
    HostType part;
    for (const HostMember& member : type.members) {
      if (!stretch.overlaps(stretch_of(member))) continue;
      part.members.push_back(member);
      // The members of derived classes stay with the original.
      if (type.is_base && &member == &type.members.front()) part.members.back().key.clear();
      add_fields(job_.block, shifted(member, object));
    }
    job_.block.record_on(*job_.entry);
    add_to_block_type(*job_.entry, part, object, region.name);
    plan_of(job_).copies.push_back(
        {static_cast<std::uint64_t>(region.via->offset), stretch.first - region.via->start,
         static_cast<std::uint64_t>(to), static_cast<std::uint64_t>(size), type.members.empty()});
    return object + region.via->start;
  }

  static Value* rebased(Value* address, Value* base, IRBuilderBase& builder) {
    if (isa<LoadInst>(address)) return base;
    auto* step = cast<Instruction>(address);
    Value* inner = rebased(step->getOperand(0), base, builder);
    if (isa<FreezeInst>(step)) return inner;
    Instruction* twin = builder.Insert(step->clone());
    twin->setOperand(0, inner);
    twin->dropPoisonGeneratingFlags();
    return twin;
  }

  void redirect(const Read& read, std::int64_t object) {
    Instruction& at = *read.access->instruction;
    if (origins_.regions()[read.access->region].via->nullable &&
        job_.request.options.bounds_checks) {
      fail_if(IRBuilder<>(&at).CreateIsNull(read.reference), at, FailureKind::assertion,
              abi::null_message);
    }
    IRBuilder<> builder(&at);
    Value* address =
        rebased(read.access->pointer,
                builder.CreatePtrAdd(job_.entry->getArg(0), builder.getInt64(object)), builder);
    if (auto* load = dyn_cast<LoadInst>(&at)) {
      load->setOperand(0, address);
      load->setAlignment(std::min(load->getAlign(), Align(copy_alignment)));
    } else {
      auto* copy = cast<MemTransferInst>(&at);
      copy->setSource(address);
      copy->setSourceAlignment(
          std::min(copy->getSourceAlign().valueOrOne(), Align(copy_alignment)));
    }
  }

  Job& job_;
  Origins origins_;
  const std::vector<BorrowedAccess> accesses_;
  std::multimap<std::uint32_t, Bytes> writes_;
  std::map<const MDNode*, HostType> types_;
  bool blind_writes_ = false;
};

/// Makes the size of each container in the block an extent. A vector's end is computed from that.
bool name_extents(Job& job) {
  std::multimap<std::int64_t, LoadInst*> loads;
  for (LoadInst* load : all_of_kind<LoadInst>(*job.entry)) {
    const auto offset =
        offset_from(load->getPointerOperand(), job.entry->getArg(0), load->getDataLayout());
    if (offset && (load->getType()->isPointerTy() || load->getType()->isIntegerTy(64)))
      loads.emplace(*offset, load);
  }
  BasicBlock& start = job.entry->getEntryBlock();
  IRBuilder<> builder(&start, start.getFirstNonPHIOrDbgOrAlloca());
  const auto read = [&](Type* type, std::int64_t offset) {
    LoadInst* value = builder.CreateLoad(type, in_block(builder, job, offset));
    value->setMetadata(LLVMContext::MD_noundef, MDNode::get(value->getContext(), {}));
    return value;
  };
  const auto set = [&](std::int64_t offset, Value* value) {
    for (const auto& [at, load] : make_range(loads.equal_range(offset)))
      load->replaceAllUsesWith(builder.CreateBitOrPointerCast(value, load->getType()));
  };
  bool changed = false;
  for (const HostMember& member : HostType::of(*job.entry).members) {
    std::int64_t extent = member.offset + member.extent;
    if (!is_contained({Kind::range, Kind::counted}, member.kind) || member.extent == 0 ||
        member.repeats > 1 || !member.conditions.empty() || !loads.contains(extent)) {
      continue;
    }
    if (member.kind == Kind::range) {
      const auto element = static_cast<std::uint64_t>(HostType::of(member.type).size);
      const std::uint64_t count = job.extend_block(word_bytes, Align(word_bytes));
      plan_of(job).counts.push_back({static_cast<std::uint64_t>(member.offset),
                                     static_cast<std::uint64_t>(extent), element, count});
      Value* begin = read(builder.getPtrTy(), member.offset);
      set(member.offset, begin);
      set(extent,
          builder.CreateInBoundsGEP(ArrayType::get(builder.getInt8Ty(), element), begin,
                                    read(builder.getInt64Ty(), static_cast<std::int64_t>(count))));
      extent = static_cast<std::int64_t>(count);
      changed = true;
    }
    job.block.fields.push_back({static_cast<std::uint32_t>(extent), word_bytes, FieldKind::extent});
  }
  job.block.record_on(*job.entry);
  return changed;
}

}  // namespace

bool copy_referents(Job& job) {
  // A chain of references is as long as the source spells it, but a loop over a list may unroll.
  constexpr int most_rounds = 8;
  bool changed = false;
  for (int round = 0;
       round < most_rounds && job.request.borrowing == Borrowing::with_copies && Copier(job).run();
       ++round) {
    changed = true;
  }
  describe_primitives(*job.module);
  return name_extents(job) || changed;
}

}  // namespace ingot::compiler
