// libstdc++'s containers of linked nodes. A node starts with its links, and the container has a
// *head* that looks like that start. So a link leads to a node, or back to the head.

#include <clang/AST/DeclTemplate.h>
#include <clang/AST/RecordLayout.h>

#include "plugin/source_types.hpp"

namespace ingot::plugin {
namespace {

using namespace clang;
using abi::loan::Hold, abi::loan::Kind;

constexpr std::int64_t word = sizeof(void*);

struct Linked {
  StringRef name;
  StringRef head;
  unsigned value;           ///< Which template argument it is.
  std::int64_t first_link;  ///< The others follow it.
  std::int64_t links;
};

constexpr std::array linked_classes{
    Linked{"_Rb_tree", "_M_header", 1, word, 3},
    Linked{"_Hashtable", "_M_before_begin", 1, 0, 1},
    Linked{"_List_base", "_M_node", 0, 0, 2},
    Linked{"_Fwd_list_base", "_M_head", 0, 0, 1},
};

/// The first of `_Hashtable_traits`' arguments says whether a node ends with its hash.
bool keeps_hash(const ClassTemplateSpecializationDecl& table) {
  const QualType traits = table.getTemplateArgs().asArray().back().getAsType();
  const auto* flags = cast<ClassTemplateSpecializationDecl>(traits->getAsCXXRecordDecl());
  return flags->getTemplateArgs()[0].getAsIntegral().getBoolValue();
}

}  // namespace

std::optional<SourceTypes::Members> SourceTypes::describe_linked(
    const ClassTemplateSpecializationDecl& record) {
  const auto* rule = llvm::find_if(
      linked_classes, [&](const Linked& known) { return record.getName() == known.name; });
  if (rule == linked_classes.end()) return std::nullopt;
  const QualType value = record.getTemplateArgs()[rule->value].getAsType();
  const auto head = find(record, rule->head);
  const auto buckets = find(record, "_M_buckets", true);
  const auto count = find(record, "_M_bucket_count");
  if (!head || value->isIncompleteType()) return std::nullopt;

  // The value is described later, since it may hold this very container.
  const auto node = static_cast<std::uint32_t>(types_.size());
  const auto alignment = std::max(word, context_.getTypeAlignInChars(value).getQuantity());
  const auto start =
      static_cast<std::int64_t>(llvm::alignTo(rule->first_link + (rule->links * word), alignment));
  Members links;
  for (std::int64_t i = 0; i < rule->links; ++i) {
    links.push_back({.offset = rule->first_link + (i * word),
                     .kind = Kind::object,
                     .hold = Hold::shared,
                     .nullable = true,
                     .is_link = true,
                     .target = node});
  }
  types_.push_back({.size = llvm::alignTo(start + size_of(value), word) +
                            (buckets && keeps_hash(record) ? word : 0),
                    .alignment = static_cast<std::uint64_t>(alignment),
                    .members = links});
  unfinished_nodes_.push_back({node, {start, value}});

  Members members;
  for (const Member& link : links) {
    members.push_back(shifted(link, head->offset));
    members.back().header = -link.offset;
    members.back().header_bytes = size_of(head->type);
    members.back().is_head = true;
  }
  if (!buckets || !count) return members;
  members.push_back({.offset = buckets->offset,
                     .kind = Kind::counted,
                     .hold = Hold::shared,
                     .extent = count->offset - buckets->offset,
                     .header_bytes = 2 * word,
                     .target = node + 1});
  types_.push_back({.size = word, .alignment = word, .members = links});
  return members;
}

}  // namespace ingot::plugin
