// Each value has a set of places. The sets grow, in rounds over the function, until none changes.

#include "compiler/analysis/origins.hpp"

#include <llvm/ADT/PostOrderIterator.h>

#include "compiler/analysis/slots.hpp"
#include "compiler/ir.hpp"
#include "compiler/primitives.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;
using enum Origins::Kind;

/// Of one object in one set. Beyond that they merge.
constexpr std::size_t most_addresses = 16;

bool is_wide(const Type* type) {
  return type->isPtrOrPtrVectorTy() || type->isAggregateType() ||
         (type->isIntOrIntVectorTy() && type->getScalarSizeInBits() >= 64);
}

bool only_moves_values(const Instruction& instruction) {
  return isa<PHINode, SelectInst, FreezeInst, BitCastInst, PtrToIntInst, IntToPtrInst,
             InsertValueInst, ExtractValueInst, InsertElementInst, ExtractElementInst,
             ShuffleVectorInst>(instruction) ||
         is_contained({primitive::read_only, primitive::own_table}, callee_name(instruction));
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

}  // namespace

bool Origins::is_followed(const Value* value) {
  const auto* instruction = dyn_cast<Instruction>(value);
  return value->getType()->isPtrOrPtrVectorTy() ||
         (is_wide(value->getType()) && (instruction == nullptr || isa<LoadInst>(instruction) ||
                                        only_moves_values(*instruction)));
}

Origins::Origins(Function& function) : layout_(function.getDataLayout()), regions_(function) {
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
        found.append(slots_of(place, as_pointer));
      } else if (place.kind == borrowed) {
        const Regions::Region& region = regions_[place.region];
        const auto offset = static_cast<std::uint32_t>(region.via->offset);
        found.push_back(region.is_slot ? Object{slot, place.value, offset,
                                                place.doubtful || !region.via->conditions.empty()}
                                       : Object{borrowed, nullptr, 0, place.doubtful});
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

/// An iterator may be `end()`, which points into its container, but nothing reads a value there.
Origins::Set Origins::with_heads_in_doubt(Set places) const {
  const auto is_node = [&](const Place& place) {
    return place.kind == borrowed && regions_[place.region].is_nodes();
  };
  if (none_of(places, is_node)) return places;
  for (Place& place : places)
    place.doubtful |=
        place.kind == borrowed && !is_node(place) && regions_[place.region].type->has_head();
  return places;
}

SmallVector<Origins::Borrowed, 2> Origins::borrowed_in(const Value* value) const {
  SmallVector<Borrowed, 2> found;
  if (const auto set = sets_.find(value); set != sets_.end()) {
    for (const Place& place : with_heads_in_doubt(set->second)) {
      if (place.kind == borrowed) found.push_back({place.region, place.bytes.at, place.doubtful});
    }
  }
  return found;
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

SmallVector<Origins::Object, 2> Origins::slots_of(const Place& place, bool as_pointer) const {
  const Slots slots = slots_read(holders_.find(place.value)->second, place.bytes, as_pointer);
  SmallVector<Object, 2> objects;
  for (const auto [offset, doubtful] : slots.found) {
    objects.push_back({slot, place.value, offset, doubtful || place.doubtful});
  }
  if (slots.incomplete) objects.push_back({unknown, nullptr, 0, true});
  return objects;
}

bool Origins::join(Set& into, const Place& place, bool widen) {
  const bool addresses = place.has_offsets();
  SmallVector<Offsets, most_addresses> relatives;
  for (Place& old : into) {
    if (old.value != place.value || old.kind != place.kind || old.region != place.region) continue;
    if (old.bytes == place.bytes) {
      return old.doubtful && !place.doubtful && std::exchange(old.doubtful, false);
    }
    if (addresses) relatives.push_back(old.bytes.at);
  }
  const bool merges = relatives.size() >= (widen ? 1 : most_addresses);
  // Beside offsets that could be anything, more exact ones tell nothing.
  if (any_of(relatives, [&](const Offsets& old) {
        return (merges || old.blurred()) && old.includes(place.bytes.at);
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
    if (!wide.has_offsets() || !wide.bytes.at.blurred()) continue;
    erase_if(into, [&](const Place& place) {
      return place.value == wide.value && place.kind == wide.kind && place.region == wide.region &&
             place.bytes.at.step != wide.bytes.at.step && wide.bytes.at.includes(place.bytes.at);
    });
  }
  return true;
}

Origins::Set Origins::moved(const GEPOperator& address) {
  Set result;
  SmallVector<Offsets, 2> offsets;
  for (const Place& base : set_of(address.getPointerOperand())) {
    if (!base.has_offsets()) {
      join(result, base);
      continue;
    }
    if (offsets.empty()) offsets = offsets_of(address, layout_);
    for (const Offsets& by : offsets) {
      join(result, {base.kind, base.doubtful, base.value, {base.bytes.at.plus(by)}, base.region});
    }
  }
  return result;
}

Origins::Place Origins::place_of(const GlobalObject& symbol) {
  if (is_threadgroup_memory(symbol)) return {threadgroup, false, &symbol};
  const auto* table = dyn_cast<GlobalVariable>(&symbol);
  if (table != nullptr && table->isDeclaration()) {
    holders_[table] = BlockLayout::of(symbol);
    return {holder, false, table};
  }
  const bool numbers = table != nullptr && !table->getInitializer()->needsRelocation();
  return {constant, false, &symbol, {numbers ? Offsets::any() : Offsets{}}};
}

const Origins::Set& Origins::set_of(const Value* value) {
  static const Set nothing;
  if (const auto known = sets_.find(value); known != sets_.end()) return known->second;
  Set set;
  if (isa<Argument>(value)) {
    set.push_back({holder, false, value});
  } else if (isa<AllocaInst>(value)) {
    set.push_back({local, false, value});
  } else if (const auto* symbol = dyn_cast<GlobalObject>(value)) {
    set.push_back(place_of(*symbol));
  } else if (const auto* address = dyn_cast<GEPOperator>(value);
             address != nullptr && isa<Constant>(value)) {
    set = moved(*address);
  } else if (isa<ConstantExpr, ConstantAggregate>(value)) {
    for (const Value* operand : cast<Constant>(value)->operands()) add_value(set, operand);
    const auto* expression = dyn_cast<ConstantExpr>(value);
    if (expression != nullptr && !expression->isCast()) join(set, {unknown, true});
  } else if (isa<ConstantData>(value) && !isa<UndefValue>(value) && is_wide(value->getType())) {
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
    if (place.kind == null || place.kind == unknown ||
        (place.kind == slot && slots_of(place, false).empty())) {
      continue;
    }
    if (place.has_offsets()) place.bytes.at = Offsets::any();
    join(into, place);
  }
}

void Origins::expose(const Set& places) {
  for (const Place& place : places) {
    if (place.kind == borrowed) exposed_regions_.insert(place.region);
    if (place.kind == slot || place.kind == borrowed || place.value == nullptr ||
        !exposed_.insert(place.value)) {
      continue;
    }
    changed_ = true;
    const auto* table = dyn_cast<GlobalVariable>(place.value);
    if (table != nullptr && table->hasInitializer()) expose(set_of(table->getInitializer()));
  }
}

Origins::Set Origins::variable_in_frame(const CallBase& marker) {
  const auto number = constant_argument(marker, 1);
  Set result;
  for (const Place& stack : set_of(marker.getArgOperand(0))) {
    join(result, number ? Place{local, false, stack.value, {}, static_cast<std::uint32_t>(*number)}
                        : Place{unknown});
  }
  return result;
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
    return moved(*address);
  } else if (callee_name(instruction) == primitive::print_reserve) {
    result.push_back({constant});
  } else if (callee_name(instruction) == primitive::frame_variable) {
    return variable_in_frame(cast<CallBase>(instruction));
  } else if (callee_name(instruction) == primitive::heap_allocate) {
    result = {{heap, false, &instruction}, {null}};
  } else if (callee_name(instruction).starts_with(primitive::heap)) {
    return result;  // The others give no address, and keep none.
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

}  // namespace ingot::compiler
