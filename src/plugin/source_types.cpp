// The rules for structs, arrays, pointers and lambdas. Those for the classes of libraries are in
// known_types.cpp.

#include "plugin/source_types.hpp"

#include <clang/AST/DeclTemplate.h>
#include <clang/AST/RecordLayout.h>
#include <clang/Basic/SourceManager.h>

#include "abi/matched_names.hpp"

namespace ingot::plugin {
namespace {

using namespace clang;
using abi::loan::Hold, abi::loan::Kind;
using Member = SourceTypes::Member;
using Members = SourceTypes::Members;

/// An array of up to this many has a member for each element, so that each can be compiled for.
constexpr std::uint64_t most_spelled_out = 16;
/// Of one array. Past this a kernel cannot borrow through it.
constexpr std::uint64_t most_members = 4096;

const Type* bare(QualType type) { return type.getCanonicalType().getTypePtr(); }

void append(Members& to, const Members& from, std::int64_t offset, const std::string& name) {
  for (const Member& member : from) {
    to.push_back(shifted(member, offset));
    to.back().name = abi::loan::joined_names(name, member.name);
  }
}

bool has_extent(QualType type) {
  return !type->isIncompleteType() && type->isObjectType() && type->isConstantSizeType() &&
         (type->getAsRecordDecl() == nullptr || !type->getAsRecordDecl()->isInvalidDecl());
}

/// The class `D` for a base such as `Shape<D>`, whose methods cast `this` to that.
const CXXRecordDecl* derived_argument(QualType type) {
  const auto* base = dyn_cast_or_null<ClassTemplateSpecializationDecl>(type->getAsCXXRecordDecl());
  if (base == nullptr) return nullptr;
  for (const TemplateArgument& argument : base->getTemplateArgs().asArray()) {
    if (argument.getKind() != TemplateArgument::Type || !has_extent(argument.getAsType())) continue;
    const CXXRecordDecl* derived = argument.getAsType()->getAsCXXRecordDecl();
    if (derived != nullptr && derived->isDerivedFrom(base)) return derived;
  }
  return nullptr;
}

/// Where `base` lies in `record`, unless only as a virtual base.
std::optional<std::int64_t> offset_of(const CXXRecordDecl& base, const CXXRecordDecl& record) {
  if (declaresSameEntity(&base, &record)) return 0;
  const ASTRecordLayout& layout = record.getASTContext().getASTRecordLayout(&record);
  for (const CXXBaseSpecifier& next : record.bases()) {
    const CXXRecordDecl* part = next.getType()->getAsCXXRecordDecl();
    if (const auto inner = next.isVirtual() ? std::nullopt : offset_of(base, *part))
      return layout.getBaseClassOffset(part).getQuantity() + *inner;
  }
  return std::nullopt;
}

/// The names of Ingot's own members, and reserved ones, mean nothing to a user.
std::string name_of(const FieldDecl& field) {
  const auto* record = cast<CXXRecordDecl>(field.getParent());
  if (record->isLambda()) {
    const LambdaCapture& capture = *(record->captures_begin() + field.getFieldIndex());
    return capture.capturesVariable() ? capture.getCapturedVar()->getNameAsString() : "this";
  }
  const std::string holder = record->getQualifiedNameAsString();
  if (holder == abi::matched::argument) {
    const auto& position = cast<ClassTemplateSpecializationDecl>(record)->getTemplateArgs()[0];
    return "argument " + std::to_string(position.getAsIntegral().getZExtValue() + 1);
  }
  const PresumedLoc place =
      field.getASTContext().getSourceManager().getPresumedLoc(field.getLocation());
  const StringRef file = place.isValid() ? place.getFilename() : "";
  const bool hidden =
      file.contains(abi::matched::own_headers) || field.getName().starts_with("_M_");
  return hidden ? "" : field.getName().str();
}

}  // namespace

std::int64_t SourceTypes::size_of(QualType type) const {
  return context_.getTypeSizeInChars(type).getQuantity();
}

std::string SourceTypes::key_of(QualType type) const {
  return type.getCanonicalType().getUnqualifiedType().getAsString(context_.getPrintingPolicy());
}

const Members& SourceTypes::members_of(QualType type) {
  const auto known = members_.find(bare(type));
  if (known != members_.end()) return known->second;
  Members members = describe(QualType(bare(type), 0));
  return members_[bare(type)] = std::move(members);
}

std::uint32_t SourceTypes::add(QualType type, bool as_base) {
  const auto [entry, fresh] = numbers_.try_emplace({bare(type), as_base}, types_.size());
  if (fresh) {
    types_.emplace_back();
    pending_.push_back(entry->first);
  }
  return entry->second;
}

void SourceTypes::add_roles(abi::loan::Type& type, const CXXRecordDecl& record,
                            std::int64_t offset) {
  if (!record.isDynamicClass()) return;
  type.roles.push_back({key_of(context_.getCanonicalTagType(&record)), offset});
  const ASTRecordLayout& layout = context_.getASTRecordLayout(&record);
  for (const CXXBaseSpecifier& base : record.bases()) {
    const CXXRecordDecl* part = base.getType()->getAsCXXRecordDecl();
    if (!base.isVirtual())
      add_roles(type, *part, offset + layout.getBaseClassOffset(part).getQuantity());
  }
}

std::uint32_t SourceTypes::add_class(const CXXRecordDecl& record) {
  const std::uint32_t number = add(context_.getCanonicalTagType(&record));
  abi::loan::Type& type = types_[number];
  if (!type.roles.empty()) return number;
  add_roles(type, record, 0);
  for (const CXXBaseSpecifier& base : record.vbases()) {
    const CXXRecordDecl* part = base.getType()->getAsCXXRecordDecl();
    add_roles(type, *part,
              context_.getASTRecordLayout(&record).getVBaseClassOffset(part).getQuantity());
  }
  return number;
}

void SourceTypes::name_fields(abi::loan::Type& type, const CXXRecordDecl& record,
                              std::int64_t offset, const std::string& outer) const {
  constexpr std::size_t most_names = 256;
  if (context_.getSourceManager().isInSystemHeader(record.getLocation()) || record.isUnion())
    return;
  const ASTRecordLayout& layout = context_.getASTRecordLayout(&record);
  for (const CXXBaseSpecifier& base : record.bases()) {
    const CXXRecordDecl* part = base.getType()->getAsCXXRecordDecl();
    if (!base.isVirtual())
      name_fields(type, *part, offset + layout.getBaseClassOffset(part).getQuantity(), outer);
  }
  for (const FieldDecl* field : record.fields()) {
    const std::string name = field->hasCapturedVLAType() ? "" : name_of(*field);
    if (name.empty() || type.fields.size() > most_names) continue;
    const auto at =
        offset + static_cast<std::int64_t>(layout.getFieldOffset(field->getFieldIndex()) / 8);
    const std::string path =
        type.fields.size() < most_names ? abi::loan::joined_names(outer, name) : "";
    type.fields.push_back({at, path});
    if (const CXXRecordDecl* part = field->getType()->getAsCXXRecordDecl())
      name_fields(type, *part, at, path);
  }
}

std::vector<abi::loan::Type> SourceTypes::finish() {
  while (!pending_.empty() || !unfinished_nodes_.empty()) {
    if (!unfinished_nodes_.empty()) {
      const auto [node, value] = unfinished_nodes_.back();
      unfinished_nodes_.pop_back();
      const Members& inner = members_of(value.type);
      append(types_[node].members, inner, value.offset, "");
      continue;
    }
    const auto [source, as_base] = pending_.back();
    pending_.pop_back();
    const QualType whole(source, 0);
    const CXXRecordDecl* record = source->getAsCXXRecordDecl();
    Members members = as_base ? describe_record(*record, false, true) : members_of(whole);
    abi::loan::Type& type = types_[numbers_[{source, as_base}]];
    type.members = std::move(members);
    type.size = size_of(whole);
    type.alignment = context_.getTypeAlignInChars(whole).getQuantity();
    type.is_base = as_base;
    if (record != nullptr) name_fields(type, *record, 0, "");
    if (!as_base) continue;
    type.size = context_.getASTRecordLayout(record).getNonVirtualSize().getQuantity();
    type.members.front().key = key_of(whole);
  }
  return std::move(types_);
}

Member SourceTypes::to_elements(Kind kind, const Field& pointer, Hold hold) {
  const QualType element = pointer.type->getPointeeType();
  if (!has_extent(element)) return {.offset = pointer.offset};
  return {.offset = pointer.offset, .kind = kind, .hold = hold, .target = add(element)};
}

Member SourceTypes::to_object(const Field& pointer, Hold hold) {
  QualType type = pointer.type->getPointeeType();
  Member member{.offset = pointer.offset, .nullable = true};
  if (type->isFunctionType()) member.kind = Kind::code;
  if (type->isIncompleteType()) member.container = "type that this file does not define";
  if (!has_extent(type)) return member;
  if (const CXXRecordDecl* derived = derived_argument(type)) {
    if (const auto start = offset_of(*type->getAsCXXRecordDecl(), *derived)) {
      member.start = *start;
      type = context_.getCanonicalTagType(derived);
    }
  }
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  member.kind = Kind::object;
  member.hold = hold;
  member.nullable = member.owns();
  member.target =
      add(type, record != nullptr && record->isDynamicClass() && !record->isEffectivelyFinal());
  return member;
}

Members SourceTypes::describe(QualType type) {
  if (type->isReferenceType()) return {to_object({0, type}, Hold::bound)};
  if (type->isFunctionPointerType() || type->isMemberFunctionPointerType())
    return {{.kind = Kind::code}};
  if (type->isPointerType()) {
    // What it leads to matters only if its class turns out to list that memory.
    pointers_.push_back(type);
    return {{.nullable = true, .fixed = pointers_.size()}};
  }
  if (const auto* array = context_.getAsConstantArrayType(type)) return describe_array(*array);
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (record == nullptr || record->isUnion() || !has_extent(type)) return {};
  return describe_record(*record, true, true);
}

Members SourceTypes::describe_array(const ConstantArrayType& array) {
  const std::uint64_t count = array.getZExtSize();
  const std::int64_t stride = size_of(array.getElementType());
  Members members;
  for (Member member : members_of(array.getElementType())) {
    const bool flat = member.repeats > 1 &&
                      std::cmp_equal(member.repeats * member.stride, stride) &&
                      llvm::all_of(member.conditions, [](const auto& c) { return c.stride != 0; });
    if (count > most_spelled_out && (member.repeats == 1 || flat)) {
      if (!flat) member.stride = stride;
      for (abi::loan::Condition& condition : member.conditions) condition.stride = member.stride;
      member.repeats *= count;
      append(members, {member}, 0, "[]");
    } else if (count <= most_members) {
      for (std::int64_t i = 0; std::cmp_less(i, count); ++i)
        append(members, {member}, i * stride, "[" + std::to_string(i) + "]");
    }
  }
  return members;
}

Members SourceTypes::describe_fields(const CXXRecordDecl& record) {
  const ASTRecordLayout& layout = context_.getASTRecordLayout(&record);
  Members members;
  for (const FieldDecl* field : record.fields()) {
    if (field->isBitField() || field->hasCapturedVLAType()) continue;
    const std::int64_t offset = context_
                                    .toCharUnitsFromBits(static_cast<std::int64_t>(
                                        layout.getFieldOffset(field->getFieldIndex())))
                                    .getQuantity();
    const Members& inner = members_of(field->getType());
    if (inner.empty()) continue;
    const std::string name = name_of(*field);
    const bool is_this = record.isLambda() && name == "this" && field->getType()->isPointerType();
    append(members, is_this ? Members{to_object({0, field->getType()}, Hold::bound)} : inner,
           offset, name);
  }
  return members;
}

Members SourceTypes::describe_parts(const CXXRecordDecl& record, bool complete,
                                    bool bases_may_list) {
  const ASTRecordLayout& layout = context_.getASTRecordLayout(&record);
  Members members;
  if (layout.hasOwnVFPtr()) members.push_back({.kind = Kind::code, .hold = Hold::alone});
  const auto add_base = [&](const CXXRecordDecl& base, CharUnits offset) {
    Members inner;
    append(inner, describe_record(base, false, bases_may_list), offset.getQuantity(), "");
    members.insert(&base == layout.getPrimaryBase() ? members.begin() : members.end(),
                   inner.begin(), inner.end());
  };
  for (const CXXBaseSpecifier& base : record.bases()) {
    const CXXRecordDecl* part = base.getType()->getAsCXXRecordDecl();
    if (!base.isVirtual()) add_base(*part, layout.getBaseClassOffset(part));
  }
  if (layout.isPrimaryBaseVirtual())
    members.insert(members.begin(), {.kind = Kind::code, .hold = Hold::alone});
  append(members, describe_fields(record), 0, "");
  for (const CXXBaseSpecifier& base : record.vbases()) {
    const CXXRecordDecl* part = base.getType()->getAsCXXRecordDecl();
    if (complete) add_base(*part, layout.getVBaseClassOffset(part));
  }
  return members;
}

Members SourceTypes::describe_record(const CXXRecordDecl& record, bool complete, bool may_list) {
  if (std::optional<Members> known = describe_known(record)) return *std::move(known);
  const auto is_bare = [](const Member& member) { return member.kind == Kind::bare; };
  Members members = describe_parts(record, complete, false);
  if (llvm::none_of(members, is_bare)) return members;
  if (record.isInStdNamespace() && record.getName() != "array" && record.getName() != "pair" &&
      record.getName() != "tuple" && !record.getName().starts_with("_")) {
    for (Member& member : llvm::make_filter_range(members, is_bare))
      member.container = "std::" + record.getName().str();
    return members;
  }
  if (!may_list) return members;

  // The outermost class that lists memory speaks for its bases, which may know only part of it.
  const QualType type = context_.getCanonicalTagType(&record);
  const std::string lister = find_lister_(type);
  if (lister.empty())
    return record.getNumBases() == 0 ? members : describe_parts(record, complete, true);
  for (Member& member : members) {
    if (!is_bare(member) || member.fixed == 0 || member.repeats > 1) continue;
    QualType pointer = pointers_[member.fixed - 1];
    if (!has_extent(pointer->getPointeeType())) pointer = context_.getPointerType(context_.CharTy);
    member.kind = Kind::listed;
    member.hold = Hold::shared;
    member.nullable = false;
    member.target = add(pointer->getPointeeType());
    member.key = lister;
    member.header = -member.offset;
    member.header_bytes = size_of(type);
    if (record.getQualifiedNameAsString().starts_with("Eigen::")) member.name.clear();
  }
  return members;
}

}  // namespace ingot::plugin
