// Reads a C++ type's layout from its LLVM type. Ingot's own types are recognised by name, which is
// why this happens here: linking merges struct types of the same shape.

#include "plugin/fields.hpp"

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/DerivedTypes.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "abi/matched_names.hpp"
#include "abi/primitives.hpp"
#include "abi/unit_format.hpp"

namespace ingot::plugin {
namespace {

using embedded::FieldKind;

struct Field {
  std::uint64_t offset;
  std::uint64_t size;
  FieldKind kind;
};

/// Clang puts "class." or "struct." first, and tells a template's instances apart by a suffix such
/// as ".12".
bool is_named(const llvm::StructType& type, llvm::StringRef name) {
  llvm::StringRef rest = type.hasName() ? type.getName().split('.').second : "";
  return rest.consume_front(name) && (rest.empty() || rest.front() == '.');
}

/// A pointer's type does not tell, but a file that makes such a view has it in the constructor's
/// check. 0 otherwise.
std::uint64_t element_bytes_of(const llvm::StructType& view, const llvm::Module& module) {
  const llvm::Function* check = module.getFunction(abi::primitive::check_span);
  if (check == nullptr) return 0;
  for (const llvm::User* user : check->users()) {
    const auto* call = llvm::dyn_cast<llvm::CallBase>(user);
    const auto* data =
        call == nullptr ? nullptr : llvm::dyn_cast<llvm::LoadInst>(call->getArgOperand(0));
    const auto* member = data == nullptr
                             ? nullptr
                             : llvm::dyn_cast<llvm::GetElementPtrInst>(data->getPointerOperand());
    if (member != nullptr && member->getSourceElementType() == &view) {
      return llvm::cast<llvm::ConstantInt>(call->getArgOperand(3))->getZExtValue();
    }
  }
  return 0;
}

/// The alignment that `type` would have if no struct in it were packed.
llvm::Align natural_alignment(llvm::Type* type, const llvm::DataLayout& layout) {
  llvm::Align alignment = layout.getABITypeAlign(type);
  for (llvm::Type* part : type->subtypes()) {
    alignment = std::max(alignment, natural_alignment(part, layout));
  }
  return alignment;
}

/// "Name" for "struct.Name.base.12".
llvm::StringRef stem_of(const llvm::StructType& type) {
  return type.hasName() ? type.getName().split('.').second.split('.').first : "";
}

/// Whether the file computes the address of this member somewhere, in a way that `passes`. A base
/// class has a type of its own, which starts like the one that code uses for its members.
bool names_member(const llvm::Module& module, const llvm::StructType& record, unsigned index,
                  llvm::function_ref<bool(const llvm::Instruction&)> passes) {
  const auto names = [&](const llvm::Instruction& instruction) {
    const auto* address = llvm::dyn_cast<llvm::GetElementPtrInst>(&instruction);
    if (address == nullptr || address->getNumIndices() < 2) return false;
    const auto* source = llvm::dyn_cast<llvm::StructType>(address->getSourceElementType());
    return source != nullptr &&
           llvm::cast<llvm::Constant>(address->getOperand(2))->getUniqueInteger() == index &&
           source->elements().take_front(index + 1) == record.elements().take_front(index + 1) &&
           source->isPacked() == record.isPacked() && stem_of(*source) == stem_of(record) &&
           passes(instruction);
  };
  return llvm::any_of(module, [&](const llvm::Function& function) {
    return llvm::any_of(llvm::instructions(function), names);
  });
}

/// Whether what is loaded from `address` is masked or shifted, as a bit-field's word always is.
bool is_taken_apart(const llvm::Instruction& address) {
  return llvm::any_of(address.users(), [](const llvm::User* load) {
    return llvm::isa<llvm::LoadInst>(load) &&
           llvm::any_of(load->users(), [](const llvm::User* user) {
             const auto* step = llvm::dyn_cast<llvm::BinaryOperator>(user);
             return step != nullptr && llvm::isa<llvm::Constant>(step->getOperand(1)) &&
                    (step->isShift() || step->getOpcode() == llvm::Instruction::And);
           });
  });
}

/// Clang packs a struct whose last bytes another may reuse, as it may once a member has a default
/// value. There, and in a struct around it, padding is written as a member of bytes that fills a
/// gap which LLVM would not leave by itself.
bool fills_gap(llvm::StructType& record, unsigned index, const llvm::DataLayout& layout) {
  const std::uint64_t start = layout.getStructLayout(&record)->getElementOffset(index);
  const std::uint64_t end = start + layout.getTypeAllocSize(record.getElementType(index));
  llvm::Type* next =
      index + 1 < record.getNumElements() ? record.getElementType(index + 1) : &record;
  const llvm::Align implied = record.isPacked() ? llvm::Align() : layout.getABITypeAlign(next);
  return llvm::alignTo(start, natural_alignment(next, layout)) == end &&
         llvm::alignTo(start, implied) != end;
}

/// How to specialise a member, or nothing for padding. LLVM's integers also stand for bit-fields,
/// empty classes and gaps. A real member that is taken for padding is still read from the block.
std::optional<FieldKind> kind_of_member(llvm::StructType& record, unsigned index,
                                        const llvm::Module& module) {
  llvm::Type* type = record.getElementType(index);
  const bool bytes = (type->isArrayTy() ? type->getArrayElementType() : type)->isIntegerTy(8);
  if (!bytes && !type->isIntegerTy()) return FieldKind::specialized;
  const bool gap = bytes && fills_gap(record, index, module.getDataLayout());
  // Ingot's own structs have no bit-fields, which saves a search of the file for each member.
  const bool own = stem_of(record).starts_with(abi::matched::own_namespace) &&
                   !(bytes && is_named(record, abi::matched::specialized));
  if (own && !gap) return FieldKind::specialized;
  if (!names_member(module, record, index, [](const llvm::Instruction&) { return true; })) {
    return gap ? std::nullopt : std::optional(FieldKind::specialized_bits);
  }
  return names_member(module, record, index, is_taken_apart) ? FieldKind::specialized_bits
                                                             : FieldKind::specialized;
}

bool is_union(const llvm::StructType& record) {
  return record.hasName() && record.getName().starts_with("union.");
}

bool has_pointer(const llvm::Type* type) {
  return type->isPointerTy() || llvm::any_of(type->subtypes(), has_pointer);
}

class Walker {
 public:
  explicit Walker(const llvm::Module& module) : module_(module), layout_(module.getDataLayout()) {}

  void walk(llvm::Type* type, std::uint64_t offset) {
    if (type->isPointerTy()) {
      fields.push_back({offset, sizeof(void*), FieldKind::pointer});
    } else if (auto* array = llvm::dyn_cast<llvm::ArrayType>(type)) {
      walk_array(*array, offset);
    } else if (auto* record = llvm::dyn_cast<llvm::StructType>(type)) {
      walk_record(*record, offset);
    }
  }

  std::vector<Field> fields;

 private:
  void walk_array(llvm::ArrayType& array, std::uint64_t offset) {
    const std::uint64_t step = layout_.getTypeAllocSize(array.getElementType());
    fields.push_back({offset, layout_.getTypeAllocSize(&array), FieldKind::array});
    const std::size_t before = fields.size();
    for (std::uint64_t i = 0; i < array.getNumElements(); ++i) {
      walk(array.getElementType(), offset + (i * step));
      if (fields.size() == before) break;
    }
    if (fields.size() == before) fields.pop_back();
  }

  void walk_record(llvm::StructType& record, std::uint64_t offset) {
    if (is_named(record, abi::matched::owner)) return;
    const std::uint64_t size = layout_.getTypeAllocSize(&record);
    const bool extents = is_named(record, abi::matched::extents);
    if (extents || is_named(record, abi::matched::strides)) {
      for (std::uint64_t at = 0; at < size; at += 8) {
        fields.push_back({offset + at, 8, extents ? FieldKind::extent : FieldKind::stride});
      }
    } else if (is_named(record, abi::matched::specialized)) {
      pin_data(&record, offset, FieldKind::specialized);
    } else if (is_named(record, abi::matched::lent) && record.getElementType(0)->isStructTy()) {
      walk(record.getElementType(0)->getStructElementType(0), offset);
    } else if (is_union(record)) {
      // LLVM's type has only one of the members.
      if (size >= sizeof(void*)) fields.push_back({offset, size, FieldKind::variant});
    } else {
      if (is_named(record, abi::matched::view)) {
        fields.push_back({offset, element_bytes_of(record, module_), FieldKind::element});
      }
      const llvm::StructLayout* members = layout_.getStructLayout(&record);
      for (unsigned i = 0; i < record.getNumElements(); ++i) {
        walk(record.getElementType(i), offset + members->getElementOffset(i));
      }
    }
  }

  /// Marks the members and not the padding, whose bytes would make equal values look different.
  void pin_data(llvm::Type* type, std::uint64_t offset, FieldKind kind) {
    llvm::Type* element = type->isArrayTy() ? type->getArrayElementType() : type;
    if (auto* record = llvm::dyn_cast<llvm::StructType>(type)) {
      pin_record(*record, offset);
    } else if (element->isPointerTy()) {
      // Addresses change from run to run. A function's is compiled in wherever it is called.
      walk(type, offset);
    } else if (type->isArrayTy() &&
               (element->isAggregateType() ||
                layout_.getTypeStoreSize(element) != layout_.getTypeAllocSize(element))) {
      for (std::uint64_t i = 0; i < type->getArrayNumElements(); ++i) {
        pin_data(element, offset + (i * layout_.getTypeAllocSize(element)), kind);
      }
    } else {
      fields.push_back({offset, layout_.getTypeStoreSize(type), kind});
    }
  }

  void pin_record(llvm::StructType& record, std::uint64_t offset) {
    if (is_union(record) && !has_pointer(&record)) {
      fields.push_back({offset, layout_.getTypeAllocSize(&record), FieldKind::specialized_union});
      return;
    }
    const llvm::StructLayout* members = layout_.getStructLayout(&record);
    for (unsigned i = 0; i < record.getNumElements(); ++i) {
      const auto [known, is_new] = kinds_.try_emplace({&record, i});
      if (is_new) known->second = kind_of_member(record, i, module_);
      if (const std::optional<FieldKind> kind = known->second) {
        pin_data(record.getElementType(i), offset + members->getElementOffset(i), *kind);
      }
    }
  }

  const llvm::Module& module_;
  const llvm::DataLayout& layout_;
  llvm::DenseMap<std::pair<llvm::StructType*, unsigned>, std::optional<FieldKind>> kinds_;
};

}  // namespace

llvm::MDNode* describe_fields(llvm::Type* type, const llvm::Module& module) {
  Walker walker(module);
  std::vector<std::uint64_t> numbers{0};
  if (type->isSized()) {
    numbers[0] = module.getDataLayout().getTypeAllocSize(type);
    walker.walk(type, 0);
  }
  for (const Field& field : walker.fields) {
    numbers.insert(numbers.end(),
                   {field.offset, field.size, static_cast<std::uint64_t>(field.kind)});
  }
  llvm::LLVMContext& context = module.getContext();
  return llvm::MDNode::get(
      context, llvm::ConstantAsMetadata::get(llvm::ConstantDataArray::get(context, numbers)));
}

}  // namespace ingot::plugin
