// Each value has a set of places. The sets grow, in rounds over the function, until none changes.

#include "compiler/analysis/origins.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/ConstantFolding.h>

#include "compiler/ir.hpp"
#include "compiler/primitives.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;
using enum Origins::Kind;

constexpr std::int64_t word = sizeof(void*);
/// Of one object in one set. Beyond that they merge.
constexpr std::size_t most_addresses = 16;
/// That one read follows, from copy to copy, before it merges their offsets.
constexpr std::size_t most_copies = 8;
/// Before every new offset merges with the old ones. Only a cycle through memory takes that long.
constexpr int patient_rounds = 4;
/// In unions, that one read is resolved into.
constexpr std::int64_t most_words = 256;

bool has_addresses(Origins::Kind kind) {
  return kind == local || kind == holder || kind == constant;
}

bool is_blurred(const Offsets& at) { return at.step % word != 0; }

/// Whether a record of writes to `old` can stand for one to `fresh`.
bool covers(const Bytes& old, const Bytes& fresh) {
  return old.size == fresh.size && old.at.step == fresh.at.step && old.at.includes(fresh.at);
}

bool is_wide(const Type* type) {
  return type->isPtrOrPtrVectorTy() || type->isAggregateType() ||
         (type->isIntOrIntVectorTy() && type->getScalarSizeInBits() >= 64);
}

bool only_moves_values(const Instruction& instruction) {
  return isa<PHINode, SelectInst, FreezeInst, BitCastInst, PtrToIntInst, IntToPtrInst,
             InsertValueInst, ExtractValueInst, InsertElementInst, ExtractElementInst,
             ShuffleVectorInst>(instruction) ||
         callee_name(instruction) == "ingot_read_only";
}

/// Whether the value's set says all that it can be. That of any other value has only the addresses
/// that went into it, and using it as a pointer may lead anywhere.
bool is_followed(const Value* value) {
  const auto* instruction = dyn_cast<Instruction>(value);
  return value->getType()->isPtrOrPtrVectorTy() ||
         (is_wide(value->getType()) && (instruction == nullptr || isa<LoadInst>(instruction) ||
                                        only_moves_values(*instruction)));
}

/// The operands that a value is made of, as opposed to chosen by.
auto ingredients(const Instruction& instruction) {
  return make_filter_range(instruction.operands(), [](const Use& use) {
    const User* user = use.getUser();
    if (const auto* call = dyn_cast<CallBase>(user)) return call->isArgOperand(&use);
    if (isa<ExtractElementInst, InsertElementInst>(user)) {
      return use.getOperandNo() + 1 < user->getNumOperands();
    }
    return !isa<SelectInst>(user) || use.getOperandNo() > 0;
  });
}

std::int64_t length_of(const MemIntrinsic& operation) {
  return static_cast<std::int64_t>(std::min<std::uint64_t>(
      constant_argument(operation, 2).value_or(Bytes::any_size), Bytes::any_size));
}

bool contains(const Field& field, std::int64_t offset) {
  return offset >= field.offset && offset - field.offset < field.size;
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

Origins::Origins(Function& function) : layout_(function.getDataLayout()) {
  holders_[function.getArg(0)] = BlockLayout::of(function);
  const ReversePostOrderTraversal<Function*> blocks(&function);
  for (const auto [index, block] : enumerate(blocks)) order_[block] = index;
  do {
    changed_ = false;
    ++round_;
    reads_.clear();
    for (const BasicBlock* block : blocks) {
      for (const Instruction& instruction : *block) follow(instruction);
    }
  } while (changed_);
  for (BasicBlock* block : blocks) {
    for (Instruction& instruction : *block) list_accesses(instruction);
  }
}

SmallVector<Origins::Object, 2> Origins::of(const Value* pointer) const {
  const bool as_pointer = pointer->getType()->isPointerTy();
  SmallVector<Object, 2> found;
  if (const auto set = sets_.find(pointer); set != sets_.end()) {
    for (const Place& place : set->second) {
      if (place.kind == slot) {
        add_slots(found, place, as_pointer);
      } else if (place.kind != null && (as_pointer || place.kind != unknown)) {
        found.push_back({place.kind, place.value, 0, place.doubtful});
      }
    }
  }
  if (found.empty() && as_pointer && !may_be_null(pointer)) found.push_back({unknown});

  // Each once, and doubtful only if it always is.
  const auto identity = [](const Object& o) { return std::tuple(o.kind, o.value, o.offset); };
  SmallDenseMap<std::tuple<Kind, const Value*, std::uint32_t>, std::size_t, 4> positions;
  SmallVector<Object, 2> objects;
  for (const Object& object : found) {
    const auto [position, fresh] = positions.try_emplace(identity(object), objects.size());
    if (fresh) objects.push_back(object);
    objects[position->second].doubtful &= object.doubtful;
  }
  return objects;
}

bool Origins::only(const Value* pointer, Kind kind) const {
  const auto objects = of(pointer);
  return !objects.empty() &&
         all_of(objects, [&](const Object& object) { return object.kind == kind; });
}

bool Origins::may_be(const Value* pointer, Kind kind) const {
  return any_of(of(pointer), [&](const Object& object) { return object.kind == kind; });
}

bool Origins::may_be_null(const Value* pointer) const {
  const auto set = sets_.find(pointer);
  return set != sets_.end() &&
         any_of(set->second, [](const Place& place) { return place.kind == null; });
}

void Origins::add_slots(SmallVectorImpl<Object>& into, const Place& place, bool as_pointer) const {
  const BlockLayout& block = holders_.find(place.value)->second;
  const Bytes& read = place.bytes;
  const auto array = find_if(block.fields, [&](const Field& field) {
    return field.kind == FieldKind::array && contains(field, read.at.first);
  });
  const auto add = [&](std::int64_t offset, bool doubtful) {
    if (offset < 0 || std::cmp_greater(offset + word, block.size)) return;
    into.push_back({slot, place.value, static_cast<std::uint32_t>(offset), doubtful});
  };
  const bool one_word = read.at.exact() && read.size == word;
  bool declared = false;
  std::int64_t words = 0;
  for (const Field& field : block.fields) {
    if (!read.may_overlap({{field.offset, 0}, field.size})) continue;
    if (field.kind == FieldKind::pointer) {
      const bool meant = read.at.exact() || (read.at.step >= word && array != block.fields.end() &&
                                             contains(*array, field.offset));
      add(field.offset, place.doubtful || !meant);
      declared |= field.offset == read.at.first;
    } else if (field.kind == FieldKind::variant && one_word) {
      add(read.at.first, true);
      declared = true;
    } else if (field.kind == FieldKind::variant) {
      for (std::int64_t at = field.offset; contains(field, at) && words <= most_words; at += word) {
        if (read.may_overlap({{at, 0}, word}) && ++words <= most_words) add(at, true);
      }
      declared |= contains(field, read.at.first) && (read.at.first - field.offset) % word == 0;
    }
  }
  if (!as_pointer || (declared && read.at.step % word == 0 && words <= most_words)) return;
  // The type does not say that there is a pointer, but bytes or an integer may hold one.
  if (one_word) {
    add(read.at.first, true);
  } else {
    into.push_back({unknown, nullptr, 0, true});
  }
}

bool Origins::join(Set& into, const Place& place, bool widen) {
  const bool addresses = has_addresses(place.kind);
  SmallVector<Offsets, most_addresses> relatives;
  for (Place& old : into) {
    if (old.value != place.value || old.kind != place.kind) continue;
    if (old.bytes == place.bytes) {
      return old.doubtful && !place.doubtful && std::exchange(old.doubtful, false);
    }
    if (addresses) relatives.push_back(old.bytes.at);
  }
  const bool merges = relatives.size() >= (widen ? 1 : most_addresses);
  // Beside offsets that could be anything, more exact ones tell nothing.
  if (any_of(relatives, [&](const Offsets& old) {
        return (merges || is_blurred(old)) && old.includes(place.bytes.at);
      })) {
    return false;
  }
  into.push_back(place);
  if (!merges) return true;
  Offsets& merged = into.back().bytes.at;
  for (const Offsets& old : reverse(relatives)) merged = old.merged(merged);
  return true;
}

bool Origins::join_all(Set& into, const Set& places, bool widen) {
  bool changed = false;
  for (const Place& place : places) changed |= join(into, place, widen);
  if (!changed) return false;
  // `join` would no longer add these.
  for (const Place& wide : Set(into)) {
    if (!has_addresses(wide.kind) || !is_blurred(wide.bytes.at)) continue;
    erase_if(into, [&](const Place& place) {
      return place.value == wide.value && place.kind == wide.kind &&
             place.bytes.at.step != wide.bytes.at.step && wide.bytes.at.includes(place.bytes.at);
    });
  }
  return true;
}

const Origins::Set& Origins::set_of(const Value* value) {
  static const Set nothing;
  if (const auto known = sets_.find(value); known != sets_.end()) return known->second;
  Set set;
  if (isa<Argument>(value)) {
    set.push_back({holder, false, value});
  } else if (isa<AllocaInst>(value)) {
    set.push_back({local, false, value});
  } else if (!isa<Constant>(value) || isa<UndefValue>(value)) {
    return nothing;
  } else if (const auto* symbol = dyn_cast<GlobalObject>(value)) {
    Kind kind = symbol->isDeclaration() && !isa<Function>(symbol) ? holder : constant;
    if (is_threadgroup_memory(*symbol)) kind = threadgroup;
    if (kind == holder) holders_[symbol] = BlockLayout::of(*symbol);
    const auto* table = dyn_cast<GlobalVariable>(symbol);
    const bool numbers =
        kind == constant && table != nullptr && !table->getInitializer()->needsRelocation();
    set.push_back({kind, false, symbol, {numbers ? Offsets::any() : Offsets{}}});
  } else if (const auto* address = dyn_cast<GEPOperator>(value)) {
    for (Place place : set_of(address->getPointerOperand())) {
      if (has_addresses(place.kind)) {
        place.bytes.at = place.bytes.at.plus(offsets_of(*address, layout_).front());
      }
      set.push_back(place);
    }
  } else if (isa<ConstantExpr, ConstantAggregate>(value)) {
    for (const Value* operand : cast<Constant>(value)->operands()) add_value(set, operand);
    const auto* expression = dyn_cast<ConstantExpr>(value);
    if (expression != nullptr && !expression->isCast()) join(set, {unknown, true});
  } else if (is_wide(value->getType())) {
    const bool zero = cast<Constant>(value)->isNullValue();
    set.push_back({zero ? null : unknown, !zero});
  } else {
    return nothing;
  }
  return sets_[value] = std::move(set);
}

void Origins::add_value(Set& into, const Value* value) {
  for (const Place& place : set_of(value)) join(into, place);
  if (!is_followed(value)) join(into, {unknown, true});
}

/// Adds the addresses among `places` to the set of a value that is computed from them.
void Origins::add_traces(Set& into, const Set& places) const {
  for (Place place : places) {
    SmallVector<Object, 2> slots;
    if (place.kind == slot) add_slots(slots, place, false);
    if (place.kind == null || place.kind == unknown || (place.kind == slot && slots.empty())) {
      continue;
    }
    if (has_addresses(place.kind)) place.bytes.at = Offsets::any();
    join(into, place);
  }
}

void Origins::expose(const Set& places) {
  for (const Place& place : places) {
    if (place.kind == slot || place.value == nullptr || !exposed_.insert(place.value)) continue;
    changed_ = true;
    const auto* table = dyn_cast<GlobalVariable>(place.value);
    if (table != nullptr && table->hasInitializer()) expose(set_of(table->getInitializer()));
  }
}

Origins::Set Origins::read(const Value* address, std::int64_t size, bool whole_words) {
  Set result;
  for (Place from : set_of(address)) {
    from.bytes.size = size;
    if (from.kind != local || from.bytes.at.exact()) {
      join_all(result, read(from, whole_words));
      continue;
    }
    // Recursion makes hundreds of reads from one stack. A stale answer costs only another round.
    const auto [known, fresh] = reads_.try_emplace(
        {from.value, from.bytes.at.first, from.bytes.at.step, size, from.doubtful, whole_words});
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
    if (from.kind == holder) {
      join(result, {slot, from.doubtful, from.value, from.bytes});
    } else if (from.kind == local) {
      const auto contents = contents_.find(from.value);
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

void Origins::read_constant(Set& into, const Place& from) {
  const auto* table = dyn_cast_or_null<GlobalVariable>(from.value);
  if (table == nullptr || !table->getInitializer()->needsRelocation()) {
    join(into, {unknown, true});
    return;
  }
  auto* data = const_cast<Constant*>(table->getInitializer());
  const auto size = static_cast<std::int64_t>(layout_.getTypeAllocSize(data->getType()));
  for (std::int64_t at = 0; at < size; at += word) {
    if (!from.bytes.may_overlap({{at, 0}, word})) continue;
    const Constant* entry =
        ConstantFoldLoadFromConst(data, table->getType(), APInt(64, at), layout_);
    if (entry != nullptr) add_value(into, entry);
    if (entry == nullptr) join(into, {unknown, true});
  }
}

/// Adds to `pending` the places that the bytes were copied from.
void Origins::read_local(Set& into, const Place& from, Set& pending) {
  if (blind_writes_ && exposed_.contains(from.value)) join(into, {unknown, true});
  const auto contents = contents_.find(from.value);
  if (contents == contents_.end()) return;
  const auto in_doubt = [&](const Bytes& written) {
    if (from.doubtful || from.bytes.size < word) return true;
    if (written.at.exact() && from.bytes.at.exact()) return false;
    return is_blurred(written.at) || is_blurred(from.bytes.at) ||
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
      if (has_addresses(place.kind)) {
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
    if (to.kind != local || value.empty()) continue;
    Contents& contents = contents_[to.value];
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
  write(transfer.getRawDest(), 0, {});
  for (const Place& to : set_of(transfer.getRawDest())) {
    if (to.kind != local) continue;
    Contents& contents = contents_[to.value];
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

Origins::Set Origins::result_of(const Instruction& instruction) {
  Set result;
  Type* type = instruction.getType();
  const bool followed = is_followed(&instruction);
  if (const auto* load = dyn_cast<LoadInst>(&instruction)) {
    const auto size = static_cast<std::int64_t>(layout_.getTypeStoreSize(type));
    Set held = read(load->getPointerOperand(), size, followed);
    if (followed) return held;
    for (Place& place : held) place.doubtful = true;
    add_traces(result, held);
  } else if (const auto* address = dyn_cast<GEPOperator>(&instruction)) {
    SmallVector<Offsets, 2> offsets;
    for (const Place& base : set_of(address->getPointerOperand())) {
      if (!has_addresses(base.kind)) {
        join(result, base);
        continue;
      }
      if (offsets.empty()) offsets = offsets_of(*address, layout_);
      for (const Offsets& by : offsets) {
        join(result, {base.kind, base.doubtful, base.value, {base.bytes.at.plus(by)}});
      }
    }
  } else if (callee_name(instruction) == "ingot_print_reserve") {
    result.push_back({constant});
  } else if (followed && only_moves_values(instruction)) {
    for (const Value* operand : ingredients(instruction)) add_value(result, operand);
    if (isa<PtrToIntInst>(instruction)) expose(result);
  } else if (instruction.getOpcode() != Instruction::Sub ||
             !isa<PtrToIntOperator>(instruction.getOperand(1))) {
    // Not the address of an atomic, whose result comes from memory.
    for (const Value* operand : ingredients(instruction)) {
      if (!instruction.isAtomic()) add_traces(result, set_of(operand));
    }
    if (!result.empty()) expose(result);
    if (followed) join(result, {unknown});
  }
  return result;
}

void Origins::follow(const Instruction& instruction) {
  if (instruction.mayWriteToMemory()) follow_effects(instruction);
  for (const Value* operand : instruction.operands()) {
    if (operand->getType()->isPointerTy()) set_of(operand);
  }
  Type* type = instruction.getType();
  if (type->isVoidTy() || isa<AllocaInst, CmpInst>(instruction) ||
      (type->isFPOrFPVectorTy() && !isa<LoadInst>(instruction) &&
       !only_moves_values(instruction))) {
    return;
  }
  const Set result = result_of(instruction);
  if (result.empty()) return;
  // A pointer that a loop moves has offsets without end.
  const auto* phi = dyn_cast<PHINode>(&instruction);
  const auto comes_later = [&](const BasicBlock* block) {
    return order_.lookup(block) >= order_.lookup(instruction.getParent());
  };
  const bool widen = round_ > patient_rounds ||
                     (phi != nullptr && sets_.contains(phi) && any_of(phi->blocks(), comes_later));
  changed_ |= join_all(sets_[&instruction], result, widen);
}

void Origins::list_accesses(Instruction& instruction) {
  const auto add = [&](Value* pointer, bool writes) {
    accesses_.push_back({&instruction, pointer, writes, false});
  };
  // An address that is stored as a number is only a number.
  const auto add_stored = [&](const Value* address, Value* value) {
    const bool copied = isa<LoadInst, MemTransferInst>(value) ||
                        (is_followed(value) && !isa<PtrToIntOperator>(value));
    if (copied && sets_.contains(value) && !only(address, local) && !of(value).empty()) {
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
  } else if (is_contained({primitive::copy_async, "ingot_copy_chunk"}, callee_name(instruction))) {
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
