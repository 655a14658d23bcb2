#include "compiler/analysis/slots.hpp"

namespace ingot::compiler {
namespace {

/// In unions, that one read is resolved into.
constexpr std::int64_t most_words = 256;

Bytes bytes_of(const Field& field) { return {{field.offset, 0}, field.size}; }

bool contains(const Field& field, std::int64_t offset) {
  return bytes_of(field).may_overlap({{offset, 0}, 1});
}

/// Whether a pointer may start at `offset`.
bool has_word_at(const Field& field, std::int64_t offset) {
  return (field.kind == FieldKind::pointer || field.kind == FieldKind::variant) &&
         contains(field, offset) && (offset - field.offset) % word_bytes == 0;
}

}  // namespace

Slots slots_read(const BlockLayout& holder, const Bytes& read, bool as_pointer) {
  Slots slots;
  const auto add = [&](std::int64_t offset, bool doubtful) {
    if (offset < 0 || std::cmp_greater(offset + word_bytes, holder.size)) return;
    slots.found.push_back({static_cast<std::uint32_t>(offset), doubtful});
  };
  const auto array = llvm::find_if(holder.fields, [&](const Field& field) {
    return field.kind == FieldKind::array && contains(field, read.at.first);
  });
  const bool indexes = read.at.step >= word_bytes && array != holder.fields.end();
  bool declared = false;
  std::int64_t words = 0;
  for (const Field& field : holder.fields) {
    if (!read.may_overlap(bytes_of(field))) continue;
    declared |= has_word_at(field, read.at.first);
    if (field.kind == FieldKind::pointer) {
      add(field.offset, !read.at.exact() && (!indexes || !contains(*array, field.offset)));
    }
    if (field.kind != FieldKind::variant) continue;
    for (std::int64_t at = field.offset; contains(field, at) && words <= most_words;
         at += word_bytes) {
      if (read.may_overlap({{at, 0}, word_bytes}) && ++words <= most_words) add(at, true);
    }
  }
  if (!as_pointer || (declared && !read.at.blurred() && words <= most_words)) return slots;
  slots.incomplete = !read.at.exact() || read.size != word_bytes;
  if (!slots.incomplete) add(read.at.first, true);
  return slots;
}

}  // namespace ingot::compiler
