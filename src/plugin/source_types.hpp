#pragma once

#include <clang/AST/ASTContext.h>

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "abi/host_type.hpp"

namespace ingot::plugin {

/// Describes C++ types, and all that their pointers lead to.
class SourceTypes {
 public:
  using Member = abi::loan::Member;
  using Members = std::vector<Member>;
  /// Gives the `key` of the function that lists a type's memory, or nothing if it has none.
  using FindLister = std::function<std::string(clang::QualType)>;

  SourceTypes(clang::ASTContext& context, FindLister find_lister)
      : context_(context), find_lister_(std::move(find_lister)) {}

  /// Those of a complete object.
  const Members& members_of(clang::QualType type);
  /// These three return a type's number.
  std::uint32_t add(clang::QualType type, bool as_base = false);
  std::uint32_t add_class(const clang::CXXRecordDecl& record);
  /// That of a `std::function` whose target is a `callable`.
  std::uint32_t add_function(clang::QualType signature, clang::QualType callable);

  /// Describes what the types added so far lead to, and gives up all the descriptions.
  std::vector<abi::loan::Type> finish();

 private:
  /// A member that is no struct, or a `std::optional`'s value.
  struct Field {
    std::int64_t offset;
    clang::QualType type;
  };

  [[nodiscard]] std::int64_t size_of(clang::QualType type) const;
  [[nodiscard]] std::string key_of(clang::QualType type) const;
  /// The first field of this name, at any depth. With `pointer`, the first that points to data.
  [[nodiscard]] std::optional<Field> find(const clang::CXXRecordDecl& record, llvm::StringRef name,
                                          bool pointer = false) const;

  Member to_elements(abi::loan::Kind kind, const Field& pointer, abi::loan::Hold hold);
  Member to_object(const Field& pointer, abi::loan::Hold hold);
  Members describe(clang::QualType type);
  Members describe_array(const clang::ConstantArrayType& array);
  Members describe_record(const clang::CXXRecordDecl& record, bool complete, bool may_list);
  Members describe_fields(const clang::CXXRecordDecl& record);
  std::optional<Members> describe_known(const clang::CXXRecordDecl& record);
  std::optional<Member> describe_sequence(const clang::ClassTemplateSpecializationDecl& record);
  std::optional<Members> describe_choice(const clang::ClassTemplateSpecializationDecl& record);
  std::optional<Members> describe_holder(const clang::ClassTemplateSpecializationDecl& record);
  Members describe_parts(const clang::CXXRecordDecl& record, bool complete, bool bases_may_list);
  std::optional<Members> describe_linked(const clang::ClassTemplateSpecializationDecl& record);
  void name_fields(abi::loan::Type& type, const clang::CXXRecordDecl& record, std::int64_t offset,
                   const std::string& outer) const;
  void add_roles(abi::loan::Type& type, const clang::CXXRecordDecl& record, std::int64_t offset);

  clang::ASTContext& context_;
  FindLister find_lister_;
  std::map<const clang::Type*, Members> members_;
  std::map<std::pair<const clang::Type*, bool>, std::uint32_t> numbers_;
  std::vector<std::pair<const clang::Type*, bool>> pending_;
  std::vector<abi::loan::Type> types_;
  std::vector<std::pair<std::uint32_t, Field>> unfinished_nodes_;  ///< And their values.
  /// The types of bare pointers, which their members' `fixed` counts from 1.
  std::vector<clang::QualType> pointers_;
};

}  // namespace ingot::plugin
