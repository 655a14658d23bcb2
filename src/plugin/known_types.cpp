// The classes whose pointers have an extent or a condition: libstdc++'s, and Ingot's `View`. They
// are read by the names of their fields, so another layout counts as a struct of bare pointers.

#include <clang/AST/DeclTemplate.h>
#include <clang/AST/RecordLayout.h>

#include "abi/matched_names.hpp"
#include "plugin/source_types.hpp"

namespace ingot::plugin {
namespace {

using namespace clang;
using abi::loan::Hold, abi::loan::Kind;
using Member = SourceTypes::Member;
using Members = SourceTypes::Members;
using Template = ClassTemplateSpecializationDecl;

// Of a `std::function`.
constexpr std::int64_t local_target_bytes = 16;
constexpr std::int64_t local_target_alignment = 8;

struct Counted {
  StringRef name;
  StringRef pointer;
  StringRef count;
  Hold hold;
};

constexpr std::array counted_classes{
    Counted{"span", "_M_ptr", "_M_extent_value", Hold::assignable},
    Counted{"basic_string_view", "_M_str", "_M_len", Hold::assignable},
    Counted{"initializer_list", "_M_array", "_M_len", Hold::assignable},
    Counted{"basic_string", "_M_p", "_M_string_length", Hold::shared},
    Counted{"valarray", "_M_data", "_M_size", Hold::alone},
};

QualType argument(const Template& record, unsigned index) {
  return record.getTemplateArgs()[index].getAsType();
}

bool is_standard(QualType type, StringRef name) {
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  return record != nullptr && record->isInStdNamespace() && record->getName() == name;
}

}  // namespace

std::optional<SourceTypes::Field> SourceTypes::find(const CXXRecordDecl& record, StringRef name,
                                                    bool pointer) const {
  const ASTRecordLayout& layout = context_.getASTRecordLayout(&record);
  const auto inside = [&](QualType type, std::int64_t offset) -> std::optional<Field> {
    const CXXRecordDecl* part = type->getAsCXXRecordDecl();
    // What is the user's may have fields of any name.
    if (part == nullptr || !part->getEnclosingNamespaceContext()->isNamespace() ||
        (part->getIdentifier() != nullptr && !part->getName().starts_with("_") &&
         !is_standard(type, "tuple"))) {
      return std::nullopt;
    }
    std::optional<Field> found = find(*part, name, pointer);
    if (found) found->offset += offset;
    return found;
  };
  for (const FieldDecl* field : record.fields()) {
    const auto offset =
        static_cast<std::int64_t>(layout.getFieldOffset(field->getFieldIndex()) / 8);
    if (field->getName() == name && (!pointer || (field->getType()->isPointerType() &&
                                                  !field->getType()->isFunctionPointerType())))
      return Field{offset, field->getType()};
    if (const auto found = inside(field->getType(), offset)) return found;
  }
  for (const CXXBaseSpecifier& base : record.bases()) {
    if (base.isVirtual()) continue;
    const CharUnits offset = layout.getBaseClassOffset(base.getType()->getAsCXXRecordDecl());
    if (const auto found = inside(base.getType(), offset.getQuantity())) return found;
  }
  return std::nullopt;
}

std::optional<Member> SourceTypes::describe_sequence(const Template& record) {
  if (record.getName() == "vector") {
    const bool bits = argument(record, 0)->isBooleanType();
    const auto begin = find(record, "_M_start");
    const auto end = find(record, "_M_finish");
    const auto room = find(record, "_M_end_of_storage", true);
    if (!begin || !end || !room) return std::nullopt;
    Member member =
        to_elements(Kind::range, {begin->offset, room->type},
                    is_standard(argument(record, 1), "allocator") ? Hold::alone : Hold::shared);
    member.extent = (bits ? room : end)->offset - begin->offset;
    member.companions = {end->offset - begin->offset, room->offset - begin->offset};
    return member;
  }
  const auto* rule = llvm::find_if(
      counted_classes, [&](const Counted& known) { return record.getName() == known.name; });
  if (rule == counted_classes.end()) return std::nullopt;
  const auto pointer = find(record, rule->pointer, true);
  const auto count = find(record, rule->count);
  if (!pointer || (!count && rule->name != "span")) return std::nullopt;
  Member member = to_elements(Kind::counted, *pointer, rule->hold);
  if (count) member.extent = count->offset - pointer->offset;
  if (!count) member.fixed = record.getTemplateArgs()[1].getAsIntegral().getZExtValue();
  if (rule->name == "basic_string") member.fixed = 1;
  return member;
}

std::optional<Members> SourceTypes::describe_choice(const Template& record) {
  const bool optional = record.getName() == "optional";
  if (!optional && record.getName() != "variant") return std::nullopt;
  const auto tag = find(record, optional ? "_M_engaged" : "_M_index");
  const auto storage = find(record, optional ? "_M_payload" : "_M_u");
  if (!tag || !storage) return std::nullopt;
  const TemplateArgument& first = record.getTemplateArgs()[0];
  Members members;
  for (const auto [index, choice] :
       enumerate(optional ? ArrayRef(first) : first.getPackAsArray())) {
    for (const Member& member : members_of(choice.getAsType())) {
      members.push_back(shifted(member, storage->offset));
      members.back().conditions.insert(
          members.back().conditions.begin(),
          {tag->offset, 0, optional ? 1 : index, static_cast<std::uint64_t>(size_of(tag->type))});
    }
  }
  return members;
}

std::optional<Members> SourceTypes::describe_holder(const Template& record) {
  const StringRef name = record.getName();
  if (name == "reference_wrapper" || name == "ref_view") {
    const auto pointer = find(record, name == "ref_view" ? "_M_r" : "_M_data", true);
    return pointer ? std::optional(Members{to_object(*pointer, Hold::assignable)}) : std::nullopt;
  }
  if (name == "function") {
    const auto manager = find(record, "_M_manager");
    const auto invoker = find(record, "_M_invoker");
    if (!manager || !invoker) return std::nullopt;
    return Members{{.offset = manager->offset, .kind = Kind::code, .hold = Hold::alone},
                   {.offset = invoker->offset,
                    .kind = Kind::code,
                    .hold = Hold::alone,
                    .header = -invoker->offset,
                    .header_bytes = invoker->offset + sizeof(void*),
                    .key = key_of(argument(record, 0))}};
  }
  const bool unique = name == "unique_ptr";
  if (!unique && name != "shared_ptr") return std::nullopt;
  const auto pointer = find(record, unique ? "_M_head_impl" : "_M_ptr", true);
  if (!pointer) return std::nullopt;
  Members members{shifted(members_of(pointer->type).front(), pointer->offset)};
  members.front().container = "std::" + name.str() + "<T[]>";
  if (!argument(record, 0)->isArrayType()) {
    const bool alone = unique && is_standard(argument(record, 1), "default_delete");
    members.front() = to_object(*pointer, alone ? Hold::alone : Hold::shared);
  }
  // A kernel can count owners, but it never is the last one. So it needs no more than the counts.
  if (const auto counts = unique ? std::nullopt : find(record, "_M_pi", true)) {
    const QualType words = context_.getConstantArrayType(context_.LongTy, llvm::APInt(64, 2),
                                                         nullptr, ArraySizeModifier::Normal, 0);
    members.push_back(to_object({counts->offset, context_.getPointerType(words)}, Hold::shared));
  }
  return members;
}

std::optional<Members> SourceTypes::describe_known(const CXXRecordDecl& record) {
  const auto* known = dyn_cast<Template>(&record);
  if (known != nullptr && record.isInStdNamespace()) {
    if (std::optional<Member> member = describe_sequence(*known)) {
      member->header = -member->offset;
      member->header_bytes = size_of(context_.getCanonicalTagType(&record));
      return Members{*member};
    }
    if (std::optional<Members> members = describe_choice(*known)) return members;
    if (std::optional<Members> members = describe_linked(*known)) return members;
    return describe_holder(*known);
  }
  const std::string name =
      record.getIdentifier() == nullptr ? "" : record.getQualifiedNameAsString();
  if (name == "std::ranges::ref_view") return describe_holder(*known);
  if (name == abi::matched::owner) return Members{};
  if (name == abi::matched::lent && !record.field_begin()->getType()->isReferenceType())
    return members_of(argument(*known, 0));
  if (name != abi::matched::view || known == nullptr) return std::nullopt;
  const QualType element = argument(*known, 0);
  return Members{
      {.kind = Kind::view,
       .extent = known->getTemplateArgs()[1].getAsIntegral().getSExtValue(),
       .header_bytes = static_cast<std::uint64_t>(size_of(context_.getCanonicalTagType(&record))),
       .fixed = element->isIncompleteType() ? 0 : static_cast<std::uint64_t>(size_of(element))}};
}

std::uint32_t SourceTypes::add_function(QualType signature, QualType callable) {
  // libstdc++ keeps a small target that can be copied as bytes in the `std::function` itself.
  const bool local = callable.isTriviallyCopyableType(context_) &&
                     size_of(callable) <= local_target_bytes &&
                     context_.getTypeAlignInChars(callable).getQuantity() <= local_target_alignment;
  Members members = local ? members_of(callable)
                          : Members{to_object({0, context_.getPointerType(callable)}, Hold::alone)};
  types_.push_back({.size = local_target_bytes,
                    .members = std::move(members),
                    .roles = {{key_of(signature), 0}}});
  return static_cast<std::uint32_t>(types_.size() - 1);
}

}  // namespace ingot::plugin
