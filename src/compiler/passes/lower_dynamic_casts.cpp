// An object's pointer to its virtual table decides what a `dynamic_cast` gives. So this works the
// cast out, from the type information, for each such pointer that the kernel knows, and leaves a
// choice among distances.

#include <map>

#include "compiler/host_code.hpp"
#include "compiler/ir.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/primitives.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

constexpr std::int64_t word_size = sizeof(void*);

/// The fields of a `std::type_info`, if `value` is one.
const ConstantStruct* type_fields(const Value* value) {
  const auto* info = dyn_cast_or_null<GlobalVariable>(value);
  const bool is_type =
      info != nullptr && info->hasInitializer() && info->getName().starts_with("_ZTI");
  return is_type ? dyn_cast<ConstantStruct>(info->getInitializer()) : nullptr;
}

/// As the C++ runtime compares types: by name, or by address if that starts with a star.
using TypeKey = std::pair<std::string, const Value*>;
TypeKey key_of(const Value* type) {
  const ConstantStruct* fields = type_fields(type);
  const std::string name =
      fields == nullptr ? "*" : literal_of(fields->getOperand(1)).value_or("*");
  return {name, name.starts_with('*') ? type : nullptr};
}

std::int64_t number_at(const AddressPoint& point, std::int64_t bytes) {
  const auto* word = dyn_cast_or_null<ConstantExpr>(point.word(bytes));
  const auto* number = word == nullptr ? nullptr : dyn_cast<ConstantInt>(word->getOperand(0));
  return number == nullptr ? 0 : number->getSExtValue();
}

/// Where in the whole object the part lies that points at `point`.
std::int64_t place_of(const AddressPoint& point) { return -number_at(point, -2 * word_size); }

/// Each follows the type of the whole object. A table without type information has none.
SmallVector<AddressPoint> address_points(GlobalVariable& table) {
  SmallVector<AddressPoint> points;
  for (AddressPoint point{&table, word_size}; Constant* word = point.word(-word_size);
       point.offset += word_size) {
    if (type_fields(word) != nullptr) points.push_back(point);
  }
  return points;
}

/// The whole object that has some table, and its bases.
class Object {
 public:
  explicit Object(GlobalVariable& table) : points_(address_points(table)) {}

  [[nodiscard]] ArrayRef<AddressPoint> points() const { return points_; }
  /// Whether all its bases are known, which those of the C++ runtime's classes are not.
  [[nodiscard]] bool is_known() const { return !points_.empty() && !is_opaque_; }

  /// How far the cast moves a pointer to the part of type `from` that points at `point`.
  std::optional<std::int64_t> cast(const AddressPoint& point, const Value* from, const Value* to) {
    if (points_.empty()) return std::nullopt;
    const Part source{key_of(from), place_of(point)};
    const Parts all = parts_of(points_.front().word(-word_size), 0);
    SmallVector<std::pair<std::int64_t, bool>> candidates;
    SmallVector<std::pair<std::int64_t, bool>> derived;
    for (const auto& [part, found] : all) {
      if (part.first != key_of(to)) continue;
      candidates.emplace_back(part.second, found.is_public);
      const Parts bases = parts_of(found.type, part.second);
      if (const auto base = bases.find(source); base != bases.end())
        derived.emplace_back(part.second, base->second.is_public);
    }
    if (derived.size() == 1 && derived.front().second) return derived.front().first - source.second;
    const auto start = all.find(source);
    if (start == all.end() || !start->second.is_public || candidates.size() != 1 ||
        !candidates.front().second) {
      return std::nullopt;
    }
    return candidates.front().first - source.second;
  }

 private:
  using Part = std::pair<TypeKey, std::int64_t>;  ///< With its place in the whole object.
  struct Found {
    const Value* type;
    bool is_public;  ///< By some path.
  };
  using Parts = std::map<Part, Found>;

  Parts parts_of(const Value* type, std::int64_t place) {
    Parts parts;
    add(parts, type, place, true);
    return parts;
  }

  void add(Parts& parts, const Value* type, std::int64_t place, bool is_public) {
    const auto [entry, fresh] = parts.try_emplace({key_of(type), place}, type, is_public);
    if (!fresh && (entry->second.is_public || !is_public)) return;
    entry->second.is_public = is_public;
    const ConstantStruct* fields = type_fields(type);
    // `link_units` leaves only a name for the runtime's types, under a symbol that has none.
    if (fields == nullptr ||
        (type->getName().split('.').first == "_ZTI" && key_of(type).first != "St9exception")) {
      is_opaque_ = true;
      return;
    }
    // The Itanium ABI has a name alone, then one plain base, or then flags, a count and the bases.
    if (fields->getNumOperands() == 3) add(parts, fields->getOperand(2), place, is_public);
    for (unsigned i = 4; i + 1 < fields->getNumOperands(); i += 2) {
      const std::int64_t flags = llvm::cast<ConstantInt>(fields->getOperand(i + 1))->getSExtValue();
      std::int64_t offset = flags / 256 - (flags % 256 < 0 ? 1 : 0);
      if (flags % 2 != 0) offset = virtual_base_offset(place, offset);
      add(parts, fields->getOperand(i), place + offset,
          is_public && (static_cast<std::uint64_t>(flags) & 2U) != 0);
    }
  }

  std::int64_t virtual_base_offset(std::int64_t place, std::int64_t entry) {
    const auto* point = find_if(points_, [&](const auto& p) { return place_of(p) == place; });
    is_opaque_ |= point == points_.end();
    return point == points_.end() ? 0 : number_at(*point, entry);
  }

  SmallVector<AddressPoint> points_;
  bool is_opaque_ = false;
};

Value* emit_result(IRBuilderBase& builder, const CallInst& call, std::optional<std::int64_t> by) {
  if (!by) return Constant::getNullValue(call.getType());
  return builder.CreatePtrAdd(call.getArgOperand(0), builder.getInt64(*by));
}

void lower(CallInst& call, const Job& job, ArrayRef<GlobalVariable*> own_tables) {
  IRBuilder<> builder(&call);
  Value* pointer =
      builder.CreateAlignedLoad(builder.getPtrTy(), call.getArgOperand(0), Align::Of<void*>());
  const Value* from = call.getArgOperand(1);
  const Value* to = call.getArgOperand(2);
  // A class that is left out fails the thread, as one that the kernel does not know.
  Detours detours(call, pointer);
  for (const auto& [index, point] : host_tables(job)) {
    Object object(*point.table);
    const std::optional<std::int64_t> by = object.cast(point, from, to);
    if (by || object.is_known())
      detours.add(index, [&](IRBuilderBase& there) { return emit_result(there, call, by); });
  }

  builder.SetInsertPoint(&call);
  Value* own = emit_own_table(builder, pointer);
  Value* result = emit_result(builder, call, std::nullopt);
  Value* unknown = builder.CreateIsNull(own);
  for (GlobalVariable* table : own_tables) {
    Object object(*table);
    for (const AddressPoint& point : object.points()) {
      const std::optional<std::int64_t> by = object.cast(point, from, to);
      if (!by && object.is_known()) continue;
      Value* matches = builder.CreateICmpEQ(own, point.address());
      if (by) result = builder.CreateSelect(matches, emit_result(builder, call, by), result);
      if (!by) unknown = builder.CreateOr(unknown, matches);
    }
  }
  fail_if(unknown, call, FailureKind::assertion,
          "it uses dynamic_cast on an object with a base class of the C++ runtime's, whose own "
          "bases a kernel cannot see; use a virtual function");
  replace(call, result);
}

}  // namespace

void lower_dynamic_casts(Job& job) {
  const SmallVector<CallInst*> casts = calls_to(*job.module, "__dynamic_cast");
  if (casts.empty()) return;
  SmallVector<GlobalVariable*> own_tables;
  for (GlobalVariable& table : job.module->globals()) {
    // A constructor names a place in its table. The handle of host code holds the start.
    if (table.hasInitializer() && is_virtual_table(table) &&
        any_of(table.users(), IsaPred<ConstantExpr>)) {
      own_tables.push_back(&table);
    }
  }
  for (CallInst* call : casts) lower(*call, job, own_tables);
  describe_primitives(*job.module);
}

}  // namespace ingot::compiler
