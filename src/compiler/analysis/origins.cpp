#include "compiler/analysis/origins.hpp"

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/IntrinsicInst.h>

#include <numeric>

#include "compiler/ir.hpp"
#include "compiler/primitives.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

constexpr std::uint64_t any_size = std::uint64_t{1} << 32U;

/// An address as `base + offset + n * step`, for some whole n.
struct Address {
  const Value* base;
  std::int64_t offset = 0;
  std::int64_t step = 0;
};

Address decompose(const Value* pointer, const DataLayout& layout) {
  Address address{pointer};
  while (const auto* gep = dyn_cast<GEPOperator>(address.base)) {
    SmallMapVector<Value*, APInt, 4> variables;
    APInt offset(64, 0);
    if (!gep->collectOffset(layout, 64, variables, offset)) break;
    address.offset += offset.getSExtValue();
    for (const auto& [index, scale] : variables) {
      address.step = std::gcd(address.step, scale.getSExtValue());
    }
    address.base = gep->getPointerOperand();
  }
  return address;
}

bool covers(const Address& address, std::uint64_t size, std::int64_t field) {
  std::int64_t distance = field - address.offset;
  if (address.step != 0) distance = ((distance % address.step) + address.step) % address.step;
  return distance >= 0 && std::cmp_less(distance, size);
}

bool may_hold_a_pointer(const Type* type) {
  return type->isPtrOrPtrVectorTy() || type->isAggregateType() ||
         (type->isIntOrIntVectorTy() && type->getScalarSizeInBits() >= 64);
}

std::uint64_t length_of(const MemTransferInst& copy) {
  return constant_argument(copy, 2).value_or(any_size);
}

}  // namespace

Origins::Origins(Function& function, const std::vector<Field>& block)
    : layout_(function.getDataLayout()) {
  fields_[function.getArg(0)] = block;
  for (bool changed = true; changed;) {
    changed = false;
    for (const Instruction& instruction : instructions(function)) changed |= transfer(instruction);
  }
  for (Instruction& instruction : instructions(function)) list_accesses(instruction);
}

SmallVector<Origins::Object, 2> Origins::of(const Value* pointer) const {
  SmallVector<Object, 2> found;
  if (const auto set = sets_.find(pointer); set != sets_.end()) {
    for (const unsigned id : set->second) found.push_back(objects_[id]);
  }
  if (found.empty() && pointer->getType()->isPointerTy()) found.push_back({Kind::unknown});
  return found;
}

bool Origins::only(const Value* pointer, Kind kind) const {
  return all_of(of(pointer), [&](const Object& object) { return object.kind == kind; });
}

unsigned Origins::id_of(const Object& object) {
  const auto [entry, fresh] = ids_.try_emplace(
      {static_cast<unsigned>(object.kind), object.value, object.offset}, objects_.size());
  if (fresh) objects_.push_back(object);
  return entry->second;
}

const Origins::Set& Origins::set_of(const Value* value) {
  const auto [entry, fresh] = sets_.try_emplace(value);
  Set& set = entry->second;
  if (!fresh) return set;
  if (isa<Argument>(value)) {
    set.set(id_of({Kind::holder, value}));
  } else if (isa<AllocaInst>(value)) {
    set.set(id_of({Kind::local, value}));
  } else if (const auto* variable = dyn_cast<GlobalVariable>(value)) {
    Kind kind = variable->isDeclaration() ? Kind::holder : Kind::constant;
    if (is_threadgroup_memory(*variable)) kind = Kind::threadgroup;
    if (kind == Kind::holder) fields_[variable] = BlockLayout::of(*variable).fields;
    set.set(id_of({kind, variable}));
  } else if (isa<ConstantExpr>(value) || isa<ConstantAggregate>(value)) {
    for (const Value* operand : cast<Constant>(value)->operands()) set |= set_of(operand);
  }
  return set;
}

void Origins::add_slots(Set& into, const Value* holder, const Value* address, std::uint64_t size,
                        bool as_pointer) {
  const Address place = decompose(address, layout_);
  const bool exact = place.base == holder && place.step == 0;
  if (!exact && !as_pointer) return;
  bool found = false;
  for (const Field& field : fields_[holder]) {
    if (field.kind != FieldKind::pointer && field.kind != FieldKind::union_pointer) continue;
    if (place.base == holder && !covers(place, size, field.offset)) continue;
    into.set(id_of({Kind::slot, holder, field.offset, field.kind == FieldKind::union_pointer}));
    found = true;
  }
  if (found || !as_pointer || size != sizeof(void*)) return;
  // A member of a union other than the one that stands for it in LLVM's type.
  into.set(exact ? id_of({Kind::slot, holder, static_cast<std::uint32_t>(place.offset), true})
                 : id_of({Kind::unknown}));
}

Origins::Set Origins::read(const Value* address, std::uint64_t size, bool as_pointer) {
  Set result;
  for (const unsigned id : Set(set_of(address))) {
    const Object object = objects_[id];
    if (object.kind == Kind::holder) {
      add_slots(result, object.value, address, size, as_pointer);
    } else if (object.kind == Kind::local) {
      result |= contents_[id];
    } else if (as_pointer) {
      result.set(id_of({object.kind == Kind::constant ? Kind::constant : Kind::unknown}));
    }
  }
  return result;
}

bool Origins::write(const Value* address, const Set& value) {
  bool changed = false;
  for (const unsigned id : set_of(address)) {
    if (objects_[id].kind == Kind::local) changed |= contents_[id] |= value;
  }
  return changed;
}

bool Origins::transfer(const Instruction& instruction) {
  for (const Value* operand : instruction.operands()) {
    if (operand->getType()->isPointerTy()) set_of(operand);
  }
  if (const auto* store = dyn_cast<StoreInst>(&instruction)) {
    // A copy may move a pointer as an integer.
    const auto* source = dyn_cast<LoadInst>(store->getValueOperand());
    const bool copies = source != nullptr && source->getType()->isIntegerTy(64);
    Set value = set_of(store->getValueOperand());
    if (copies && value.empty()) value.set(id_of({Kind::unknown}));
    return write(store->getPointerOperand(), value);
  }
  if (const auto* copy = dyn_cast<MemTransferInst>(&instruction)) {
    return write(copy->getRawDest(), read(copy->getRawSource(), length_of(*copy), true));
  }
  Type* type = instruction.getType();
  if (!may_hold_a_pointer(type) || isa<AllocaInst>(instruction)) return false;

  Set result;
  if (const auto* load = dyn_cast<LoadInst>(&instruction)) {
    result = read(load->getPointerOperand(), layout_.getTypeStoreSize(type), type->isPointerTy());
  } else if (isa<GetElementPtrInst>(instruction) || callee_name(instruction) == "ingot_read_only") {
    result = set_of(instruction.getOperand(0));
  } else if (instruction.mayReadFromMemory() || role_of(instruction) != Role::none) {
    const bool own_buffer = callee_name(instruction) == "ingot_print_reserve";
    if (type->isPointerTy()) result.set(id_of({own_buffer ? Kind::constant : Kind::unknown}));
  } else if (instruction.getOpcode() != Instruction::Sub ||
             !isa<PtrToIntOperator>(instruction.getOperand(1))) {
    for (const Value* operand : instruction.operands()) result |= set_of(operand);
    // The integer may just as well have come from memory.
    if (isa<IntToPtrInst>(instruction) && result.empty()) result.set(id_of({Kind::unknown}));
  }
  return sets_[&instruction] |= result;
}

void Origins::list_accesses(Instruction& instruction) {
  const auto add = [&](const Value* pointer, bool writes) {
    accesses_.push_back({&instruction, pointer, writes, false});
  };
  const auto add_stored = [&](const Value* address, const Value* value, const Set& held) {
    if (held.empty() || only(address, Kind::local)) return;
    sets_[value] |= held;
    accesses_.push_back({&instruction, value, true, true});
  };
  if (const auto* load = dyn_cast<LoadInst>(&instruction)) {
    add(load->getPointerOperand(), false);
  } else if (const auto* store = dyn_cast<StoreInst>(&instruction)) {
    add(store->getPointerOperand(), true);
    const Value* value = store->getValueOperand();
    // An address that is stored as a number is only a number.
    if (!isa<PtrToIntOperator>(value)) add_stored(store->getPointerOperand(), value, set_of(value));
  } else if (isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction)) {
    add(instruction.getOperand(0), true);
  } else if (is_contained({primitive::copy_async, "ingot_copy_chunk"}, callee_name(instruction))) {
    add(instruction.getOperand(0), true);
    add(instruction.getOperand(1), false);
  } else if (const auto* fill = dyn_cast<MemIntrinsic>(&instruction)) {
    add(fill->getRawDest(), true);
    if (const auto* copy = dyn_cast<MemTransferInst>(fill)) {
      add(copy->getRawSource(), false);
      add_stored(copy->getRawDest(), copy, read(copy->getRawSource(), length_of(*copy), true));
    }
  }
}

}  // namespace ingot::compiler
