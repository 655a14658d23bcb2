// Metal has no generic pointers. Where C++ chooses between pointers into different address spaces,
// as `std::max(shared[t], global[i])` does, the pointer becomes one for each space and a tag, and
// every access through it tests the tag.

#include "targets/apple/codegen/spaces.hpp"

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "compiler/ir.hpp"

namespace ingot::apple {

using namespace llvm;
using namespace compiler;

namespace {

Space space_of(Origins::Kind kind) {
  switch (kind) {
    case Origins::Kind::constant:
    case Origins::Kind::holder:
      return Space::constant;
    case Origins::Kind::threadgroup:
      return Space::threadgroup;
    case Origins::Kind::local:
      return Space::thread;
    default:
      return Space::device;
  }
}

bool derives_a_pointer(const Value& value) {
  return value.getType()->isPointerTy() &&
         isa<PHINode, SelectInst, GetElementPtrInst, FreezeInst>(value);
}

void refuse_stored_pointer(const Export& state, const Instruction& at) {
  state.job.refuse(at,
                   "it keeps pointers to different kinds of memory (device, threadgroup, local or "
                   "constant) in memory or in integers, and Metal must know the kind of each\nKeep "
                   "an index instead, or a separate variable for each kind.");
}

class Separator {
 public:
  explicit Separator(const Export& state) : state_(state), spaces_(state) {}

  void run() {
    check_escapes();
    for (Instruction* instruction : all_of_kind<Instruction>(state_.entry)) {
      if (!is_mixed(instruction)) continue;
      if (!derives_a_pointer(*instruction)) refuse_stored_pointer(state_, *instruction);
      mixed_[instruction] = spaces_.candidates(instruction);
    }
    state_.job.stop_if_refused();
    SmallSetVector<Instruction*, 8> users;
    for (const auto& [pointer, candidates] : mixed_) {
      for (User* user : pointer->users()) {
        if (!derives_a_pointer(*user)) users.insert(cast<Instruction>(user));
      }
    }
    // Everything that asks `spaces_` comes before any instruction is deleted.
    for (const auto& [pointer, candidates] : mixed_) parts_of(pointer);
    SmallVector<std::pair<ICmpInst*, Value*>> comparisons;
    for (Instruction* user : users) {
      if (auto* test = dyn_cast<ICmpInst>(user)) comparisons.emplace_back(test, compare(*test));
    }
    for (Instruction* user : users) {
      if (!isa<ICmpInst>(user)) branch_on_tags(*user);
    }
    for (const auto& [test, result] : comparisons) replace(*test, result);
    state_.job.stop_if_refused();
  }

 private:
  static constexpr unsigned space_count = 4;
  /// The tag, and then a pointer for each space. A null pointer is tagged as `device`.
  using Parts = std::array<WeakTrackingVH, 1 + space_count>;

  [[nodiscard]] bool is_mixed(const Value* value) const {
    return value->getType()->isPointerTy() && spaces_.candidates(value).size() > 1;
  }

  /// A pointer that is read from memory that other threads can see is taken to point into device
  /// memory, which is wrong if the kernel has put any other there.
  void check_escapes() const {
    using enum Origins::Kind;
    const Origins& origins = spaces_.origins();
    const auto may_be = [&](const Origins::Access& access, ArrayRef<Origins::Kind> kinds) {
      return any_of(origins.of(access.pointer), [&](const Origins::Object& object) {
        return is_contained(kinds, object.kind) && (object.kind != unknown || !object.doubtful);
      });
    };
    if (none_of(origins.accesses(), [&](const Origins::Access& access) {
          return !access.escapes && may_be(access, unknown);
        })) {
      return;
    }
    for (const Origins::Access& access : origins.accesses()) {
      // Any copy of a constant counts as one that may hold a pointer to another.
      const bool plain = access.pointer->getType()->isPointerTy();
      if (access.escapes &&
          (may_be(access, {threadgroup, local, holder}) || (plain && may_be(access, constant)))) {
        refuse_stored_pointer(state_, *access.instruction);
      }
    }
  }

  Parts single_parts(Value* pointer) const {
    const auto tag = static_cast<unsigned>(spaces_.of(pointer));
    Parts parts;
    parts.fill(Constant::getNullValue(pointer->getType()));
    parts[0] = ConstantInt::get(Type::getInt32Ty(pointer->getContext()), tag);
    parts[1 + tag] = pointer;
    return parts;
  }

  Parts parts_of(Value* pointer) {
    auto* original = dyn_cast<Instruction>(pointer);
    if (!mixed_.contains(original)) return single_parts(pointer);
    if (const auto known = parts_.find(original); known != parts_.end()) return known->second;

    // The copies are listed before their operands are sought, since a loop leads back here.
    Parts parts = single_parts(Constant::getNullValue(pointer->getType()));
    SmallVector<unsigned> used{0};
    for (const Space space : mixed_[original]) used.push_back(1 + static_cast<unsigned>(space));
    for (const unsigned part : used) parts[part] = copy_for(*original, parts[part]->getType());
    parts_[original] = parts;
    for (const Use& operand : original->operands()) {
      if (!operand->getType()->isPointerTy()) continue;
      const Parts from = parts_of(operand);
      for (const unsigned part : used) {
        cast<Instruction>(parts[part])->setOperand(operand.getOperandNo(), from[part]);
      }
    }
    return parts;
  }

  static Instruction* copy_for(Instruction& original, Type* type) {
    Instruction* copy = nullptr;
    if (isa<GetElementPtrInst>(original) && !type->isPointerTy()) {
      copy = new FreezeInst(PoisonValue::get(type));
    } else {
      copy = original.clone();
      copy->mutateType(type);
    }
    copy->insertBefore(original.getIterator());
    return copy;
  }

  static Value* number_of(IRBuilderBase& builder, const Parts& parts) {
    Value* number = builder.getInt64(0);
    for (unsigned tag = 0; tag < space_count; ++tag) {
      if (isa<ConstantPointerNull>(parts[1 + tag])) continue;
      number =
          builder.CreateSelect(builder.CreateICmpEQ(parts[0], builder.getInt32(tag)),
                               builder.CreatePtrToInt(parts[1 + tag], number->getType()), number);
    }
    return number;
  }

  /// Addresses in different spaces may be equal as numbers.
  Value* compare(ICmpInst& test) {
    IRBuilder<> builder(&test);
    const Parts left = parts_of(test.getOperand(0));
    const Parts right = parts_of(test.getOperand(1));
    Value* numbers = builder.CreateICmp(test.getPredicate(), number_of(builder, left),
                                        number_of(builder, right));
    Value* comparable = builder.CreateICmpEQ(left[0], right[0]);
    return builder.CreateSelect(comparable, numbers,
                                builder.CreateICmp(test.getPredicate(), left[0], right[0]));
  }

  void branch_on_tags(Instruction& user) {
    Use* operand = find_if(user.operands(), [&](const Use& use) {
      return mixed_.contains(dyn_cast<Instruction>(use));
    });
    if (operand == user.op_end()) return;
    auto* pointer = cast<Instruction>(operand);
    const Parts parts = parts_of(pointer);
    if (isa<PtrToIntInst>(user)) {
      IRBuilder<> builder(&user);
      replace(user, builder.CreateZExtOrTrunc(number_of(builder, parts), user.getType()));
      return;
    }
    if (!isa<MemIntrinsic>(user) &&
        (address_of(user) != pointer || count(user.operand_values(), pointer) > 1)) {
      refuse_stored_pointer(state_, user);
      return;
    }
    const unsigned number = operand->getOperandNo();
    const auto part_for = [&](Space space) { return parts[1 + static_cast<unsigned>(space)]; };
    for (const Space space : drop_end(mixed_[pointer])) {
      IRBuilder<> builder(&user);
      Value* chosen =
          builder.CreateICmpEQ(parts[0], builder.getInt32(static_cast<unsigned>(space)));
      Instruction& copy = run_copy_if(chosen, user);
      copy.setOperand(number, part_for(space));
      branch_on_tags(copy);
    }
    user.setOperand(number, part_for(mixed_[pointer].back()));
    branch_on_tags(user);
  }

  /// Runs a copy of `instruction` if `condition` holds, and the original if not.
  static Instruction& run_copy_if(Value* condition, Instruction& instruction) {
    Instruction* then = nullptr;
    Instruction* otherwise = nullptr;
    SplitBlockAndInsertIfThenElse(condition, instruction.getIterator(), &then, &otherwise);
    Instruction* copy = instruction.clone();
    copy->insertBefore(then->getIterator());
    if (!instruction.use_empty()) {
      PHINode* result = IRBuilder<>(&instruction).CreatePHI(instruction.getType(), 2);
      instruction.replaceAllUsesWith(result);
      result->addIncoming(copy, then->getParent());
      result->addIncoming(&instruction, otherwise->getParent());
    }
    instruction.moveBefore(otherwise->getIterator());
    return *copy;
  }

  const Export& state_;
  Spaces spaces_;
  MapVector<Instruction*, SmallVector<Space, 2>> mixed_;
  DenseMap<const Instruction*, Parts> parts_;
};

}  // namespace

void separate_spaces(Export& state) { Separator(state).run(); }

Spaces::Spaces(const Export& state) : origins_(state.entry) {}

SmallVector<Space, 2> Spaces::candidates(const Value* pointer) const {
  SmallVector<Space, 2> found;
  if (isa<ConstantPointerNull, UndefValue>(pointer)) return found;
  const auto objects = origins_.of(pointer);
  for (const Origins::Object& object : objects) {
    // Arithmetic on an address, or a copy of its bytes, leaves it in its kind of memory.
    if (object.kind == Origins::Kind::unknown && object.doubtful && objects.size() > 1) continue;
    if (!is_contained(found, space_of(object.kind))) found.push_back(space_of(object.kind));
  }
  return found;
}

Space Spaces::of(const Value* pointer) const {
  const SmallVector<Space, 2> found = candidates(pointer);
  return found.empty() ? Space::device : *max_element(found);
}

Pointees::Pointees(const Export& state) {
  const Spaces spaces(state);
  const auto is_pointer = [](const Value* value) {
    return value->getType()->isPointerTy() && !isa<ConstantData, Function>(value);
  };
  SmallVector<const Value*> pointers;
  for (const Instruction& instruction : instructions(state.entry)) {
    for (const Value* operand : make_filter_range(instruction.operand_values(), is_pointer)) {
      pointers.push_back(operand);
      relatives_.unionSets(operand, derives_a_pointer(instruction) ? &instruction : operand);
    }
  }
  for (const Value* pointer : pointers) {
    Pointee& family = family_of(pointer);
    family.space = std::max(family.space, spaces.of(pointer));
    family.mixed |= isa<Argument>(pointer);
    if (spaces.candidates(pointer).size() > 1) {
      refuse_stored_pointer(state, *cast<Instruction>(pointer));
    }
  }
  for (const Instruction& instruction : instructions(state.entry)) note_access(instruction);
  for (const auto* step : all_of_kind<GetElementPtrInst>(state.entry)) note_steps(*step);
}

Pointee& Pointees::family_of(const Value* pointer) {
  return families_[relatives_.getOrInsertLeaderValue(pointer)];
}

void Pointees::note_access(const Instruction& instruction) {
  if (const auto* fill = dyn_cast<MemIntrinsic>(&instruction)) {
    family_of(fill->getRawDest()).written = true;
  } else if (const Value* address = address_of(instruction)) {
    Type* type = accessed_type(instruction);
    if (type->isPointerTy()) type = Type::getInt64Ty(type->getContext());
    Pointee& family = family_of(address);
    family.mixed |= family.element != nullptr && family.element != type;
    family.element = type;
    family.written |= !isa<LoadInst>(instruction);
  }
}

void Pointees::note_steps(const GetElementPtrInst& step) {
  Pointee& family = family_of(&step);
  if (family.element == nullptr) return;
  const auto size = static_cast<std::int64_t>(family.element->getPrimitiveSizeInBits() / 8);
  const Offset offset = Offset::of(step);
  family.mixed |= offset.constant % size != 0 ||
                  any_of(offset.terms, [&](const auto& term) { return term.second % size != 0; });
}

Pointee Pointees::of(const Value* pointer) const {
  const auto leader = relatives_.findLeader(pointer);
  Pointee family = leader == relatives_.member_end() ? Pointee() : families_.lookup(*leader);
  family.mixed |= family.element == nullptr;
  if (family.mixed) family.element = Type::getInt8Ty(pointer->getContext());
  return family;
}

Offset Offset::of(const GetElementPtrInst& step) {
  SmallMapVector<Value*, APInt, 4> terms;
  APInt constant(64, 0);
  step.collectOffset(step.getDataLayout(), 64, terms, constant);
  Offset offset{constant.getSExtValue(), {}};
  for (const auto& [index, scale] : terms) offset.terms.emplace_back(index, scale.getSExtValue());
  return offset;
}

Value* address_of(const Instruction& instruction) {
  if (isa<StoreInst>(instruction)) return instruction.getOperand(1);
  return isa<LoadInst, AtomicRMWInst, AtomicCmpXchgInst>(instruction) ? instruction.getOperand(0)
                                                                      : nullptr;
}

AtomicOrdering order_of(const Instruction& access) {
  if (const auto* load = dyn_cast<LoadInst>(&access)) return load->getOrdering();
  if (const auto* store = dyn_cast<StoreInst>(&access)) return store->getOrdering();
  if (const auto* update = dyn_cast<AtomicRMWInst>(&access)) return update->getOrdering();
  return cast<AtomicCmpXchgInst>(access).getMergedOrdering();
}

Type* accessed_type(const Instruction& access) {
  return isa<LoadInst, StoreInst>(access) ? getLoadStoreType(&access)
                                          : access.getOperand(1)->getType();
}

}  // namespace ingot::apple
