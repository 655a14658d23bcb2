// How `Origins` follows pointers into memory and out again.

#include <llvm/Analysis/ConstantFolding.h>

#include "compiler/analysis/origins.hpp"
#include "compiler/ir.hpp"
#include "compiler/primitives.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;
using enum Origins::Kind;

/// That one read follows, from copy to copy, before it merges their offsets.
constexpr std::size_t most_copies = 8;

/// Whether a record of writes to `old` can stand for one to `fresh`.
bool covers(const Bytes& old, const Bytes& fresh) {
  return old.size == fresh.size && old.at.step == fresh.at.step && old.at.includes(fresh.at);
}

std::int64_t length_of(const MemIntrinsic& operation) {
  return static_cast<std::int64_t>(std::min<std::uint64_t>(
      constant_argument(operation, 2).value_or(Bytes::any_size), Bytes::any_size));
}

/// Whether a run-time index that starts from one offset of a variable is meant to reach the other.
bool in_one_array(Type* type, std::int64_t a, std::int64_t b, const DataLayout& layout) {
  const auto inside = [&](std::int64_t at) {
    return at >= 0 && std::cmp_less(at, layout.getTypeAllocSize(type).getFixedValue());
  };
  if (!inside(a) || !inside(b)) return false;
  auto* record = dyn_cast<StructType>(type);
  if (record == nullptr) return type->isArrayTy() && !type->getArrayElementType()->isIntegerTy(8);
  const StructLayout* members = layout.getStructLayout(record);
  const unsigned member = members->getElementContainingOffset(a);
  const auto start = static_cast<std::int64_t>(members->getElementOffset(member));
  return in_one_array(record->getElementType(member), a - start, b - start, layout);
}

}  // namespace

Origins::Set Origins::read(const Value* address, std::int64_t size, bool whole_words) {
  Set result;
  for (Place from : with_heads_in_doubt(set_of(address))) {
    from.bytes.size = size;
    if (!from.has_contents() || from.bytes.at.exact()) {
      join_all(result, read(from, whole_words));
      continue;
    }
    // A kernel may make hundreds of reads from one array. A stale answer costs only another round.
    const auto [known, fresh] =
        reads_.try_emplace({from.value, from.region, from.bytes.at.first, from.bytes.at.step, size,
                            from.doubtful, whole_words});
    if (fresh) known->second = read(from, whole_words);
    join_all(result, known->second);
  }
  return result;
}

Origins::Set Origins::read(const Place& start, bool whole_words) {
  Set result;
  Set pending{start};
  for (std::size_t i = 0; i < pending.size(); ++i) {
    const Place from = pending[i];
    if (whole_words && (from.kind == holder || from.kind == borrowed) && read_members(result, from))
      continue;
    if (from.kind == holder) {
      join(result, {slot, from.doubtful, from.value, from.bytes});
    } else if (from.has_contents()) {
      const auto contents = contents_.find({from.value, from.region});
      if (whole_words || (contents != contents_.end() && contents->second.has_addresses)) {
        read_local(result, from, pending);
      }
    } else if (from.kind == constant && whole_words) {
      read_constant(result, from);
    } else if (from.kind != null) {
      join(result, {unknown, from.doubtful});
    }
  }
  return result;
}

/// Adds where the typed pointers among the bytes lead. Returns whether that is all they can be.
bool Origins::read_members(Set& into, const Place& from) {
  if (regions_.size() == 0) return false;
  const bool in_block = from.kind == holder;
  bool is_pointer = false;
  bool is_other = from.bytes.size != word_bytes || from.bytes.at.blurred();
  for (const Regions::Hit& hit : regions_.pointers_in(from.region, from.bytes)) {
    const HostMember& member = *hit.member;
    const bool doubtful = from.doubtful || !hit.certain;
    if (member.kind == abi::loan::Kind::code) {
      regions_.behind(from.region, member);  // Which notes that it is read.
      continue;
    }
    // A launch refuses a bare pointer only if it knows that the kernel uses it.
    is_other |=
        (!member.borrows() && (in_block || doubtful || hit.contested)) ||
        (!in_block && member.hold == abi::loan::Hold::assignable && (reassigns_ || blind_writes_));
    if (in_block && !member.borrows()) continue;
    const std::uint32_t next = regions_.behind(from.region, member);
    is_pointer |= hit.certain;
    join(into, {borrowed, doubtful, from.value, {regions_.start_of(next)}, next});
    if (member.nullable && !regions_[next].is_slot) join(into, {null});
  }
  return is_pointer && !is_other;
}

void Origins::write_members(const Place& to, std::int64_t size) {
  for (const Regions::Hit& hit : regions_.pointers_in(to.region, {to.bytes.at, size})) {
    if (hit.member->hold == abi::loan::Hold::assignable && (hit.certain || to.bytes.at.blurred()))
      changed_ |= !std::exchange(reassigns_, true);
  }
}

void Origins::read_constant(Set& into, const Place& from) {
  const auto* table = dyn_cast_or_null<GlobalVariable>(from.value);
  if (table == nullptr || !table->getInitializer()->needsRelocation()) {
    join(into, {unknown, true});
    return;
  }
  auto* data = const_cast<Constant*>(table->getInitializer());
  const auto size = static_cast<std::int64_t>(layout_.getTypeAllocSize(data->getType()));
  for (std::int64_t at = 0; at < size; at += word_bytes) {
    if (!from.bytes.may_overlap({{at, 0}, word_bytes})) continue;
    const Constant* entry =
        ConstantFoldLoadFromConst(data, table->getType(), APInt(64, at), layout_);
    if (entry != nullptr) add_value(into, entry);
    if (entry == nullptr) join(into, {unknown, true});
  }
}

/// Adds to `pending` the places that the bytes were copied from.
void Origins::read_local(Set& into, const Place& from, Set& pending) {
  if (blind_writes_ && exposed_.contains(from.value)) join(into, {unknown, true});
  const auto contents = contents_.find({from.value, from.region});
  if (contents == contents_.end()) return;
  const auto in_doubt = [&](const Bytes& written) {
    if (from.doubtful || from.bytes.size < word_bytes) return true;
    if (written.at.exact() && from.bytes.at.exact()) return false;
    return written.at.blurred() || from.bytes.at.blurred() || from.kind == heap ||
           !in_one_array(cast<AllocaInst>(from.value)->getAllocatedType(), written.at.first,
                         from.bytes.at.first, layout_);
  };
  for (const auto& [written, places] : contents->second.stored) {
    if (!written.may_overlap(from.bytes)) continue;
    const bool doubtful = in_doubt(written);
    for (Place place : places) {
      place.doubtful |= doubtful;
      join(into, place);
    }
  }
  for (const auto& [written, source] : contents->second.copied) {
    if (!written.may_overlap(from.bytes)) continue;
    for (Place place : set_of(source)) {
      if (place.has_offsets()) {
        place.bytes.at = place.bytes.at.plus(from.bytes.within(written));
      }
      // The source knows where its arrays lie.
      place.bytes.size = from.bytes.size;
      place.doubtful |= written.at.exact() ? from.doubtful : in_doubt(written);
      join(pending, place, pending.size() >= most_copies);
    }
  }
}

void Origins::write(const Value* address, std::int64_t size, const Set& value) {
  expose(value);
  for (const Place& to : set_of(address)) {
    if (to.kind == unknown) changed_ |= !std::exchange(blind_writes_, true);
    if (to.kind == borrowed) write_members(to, size);
    if (!to.has_contents() || value.empty()) continue;
    Contents& contents = contents_[{to.value, to.region}];
    const Bytes bytes{to.bytes.at, size};
    auto cell = find_if(contents.stored, [&](const auto& old) { return covers(old.first, bytes); });
    if (cell == contents.stored.end()) cell = contents.stored.insert(cell, {bytes, {}});
    changed_ |= join_all(cell->second, value, round_ > patient_rounds);
    contents.has_addresses |=
        any_of(value, [](const Place& place) { return place.value != nullptr; });
  }
}

void Origins::copy(const MemTransferInst& transfer) {
  const Value* source = transfer.getRawSource();
  write(transfer.getRawDest(), length_of(transfer), {});
  for (const Place& to : set_of(transfer.getRawDest())) {
    if (!to.has_contents()) continue;
    Contents& contents = contents_[{to.value, to.region}];
    const std::pair copied(Bytes{to.bytes.at, length_of(transfer)}, source);
    if (any_of(contents.copied, [&](const auto& old) {
          return old.second == source && covers(old.first, copied.first);
        })) {
      continue;
    }
    contents.copied.push_back(copied);
    contents.has_addresses = changed_ = true;
  }
  // What local variables hold was exposed when it was stored.
  for (Place from : set_of(source)) {
    if (from.kind != constant) continue;
    Set entries;
    from.bytes.size = length_of(transfer);
    read_constant(entries, from);
    expose(entries);
  }
}

void Origins::follow_effects(const Instruction& instruction) {
  const auto size_of = [&](const Value* value) {
    return static_cast<std::int64_t>(layout_.getTypeStoreSize(value->getType()));
  };
  Set value;
  if (const auto* store = dyn_cast<StoreInst>(&instruction)) {
    const Value* stored = store->getValueOperand();
    // C++ lets no store of a real number change a pointer, so an array of them spares its
    // neighbours.
    const bool spares = stored->getType()->isFPOrFPVectorTy() &&
                        none_of(set_of(store->getPointerOperand()),
                                [](const Place& to) { return to.bytes.at.exact(); });
    spares ? add_traces(value, set_of(stored)) : add_value(value, stored);
    write(store->getPointerOperand(), size_of(stored), value);
  } else if (isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction)) {
    const Value* stored = instruction.getOperand(instruction.getNumOperands() - 1);
    add_value(value, stored);
    join(value, {unknown, true});
    write(instruction.getOperand(0), size_of(stored), value);
  } else if (const auto* transfer = dyn_cast<MemTransferInst>(&instruction)) {
    copy(*transfer);
  } else if (const auto* fill = dyn_cast<MemSetInst>(&instruction)) {
    write(fill->getRawDest(), length_of(*fill),
          {{constant_argument(*fill, 1) == 0 ? null : unknown, true}});
  } else if (const auto* call = dyn_cast<CallBase>(&instruction);
             call != nullptr && !isa<IntrinsicInst>(call) && role_of(*call) == Role::none) {
    for (const Value* argument : call->args()) {
      if (!argument->getType()->isPointerTy()) continue;
      expose(set_of(argument));
      changed_ |= !std::exchange(blind_writes_, true);
    }
  }
}

void Origins::list_accesses(Instruction& instruction) {
  const auto add = [&](Value* pointer, bool writes) {
    accesses_.push_back({&instruction, pointer, writes, false});
  };
  // An address that is stored as a number is only a number.
  const auto add_stored = [&](const Value* address, Value* value) {
    const bool copied = isa<LoadInst, MemTransferInst>(value) ||
                        (is_followed(value) && !isa<PtrToIntOperator>(value));
    const auto objects = of(address);
    const bool stays = !objects.empty() && all_of(objects, [](const Object& object) {
      return object.kind == local || object.kind == heap;
    });
    if (copied && sets_.contains(value) && !stays && !of(value).empty()) {
      accesses_.push_back({&instruction, value, true, true});
    }
  };
  if (auto* load = dyn_cast<LoadInst>(&instruction)) {
    add(load->getPointerOperand(), false);
  } else if (auto* store = dyn_cast<StoreInst>(&instruction)) {
    add(store->getPointerOperand(), true);
    add_stored(store->getPointerOperand(), store->getValueOperand());
  } else if (isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction)) {
    add(instruction.getOperand(0), true);
    add_stored(instruction.getOperand(0), instruction.getOperand(instruction.getNumOperands() - 1));
  } else if (is_contained({primitive::copy_async, primitive::copy_chunk, primitive::store_chunk},
                          callee_name(instruction))) {
    add(instruction.getOperand(0), true);
    add(instruction.getOperand(1), false);
  } else if (auto* fill = dyn_cast<MemIntrinsic>(&instruction)) {
    add(fill->getRawDest(), true);
    if (auto* transfer = dyn_cast<MemTransferInst>(fill)) {
      add(transfer->getRawSource(), false);
      sets_[transfer] = read(transfer->getRawSource(), length_of(*transfer), true);
      add_stored(transfer->getRawDest(), transfer);
    }
  }
}

}  // namespace ingot::compiler
