// Decides how each argument reaches the kernel, and writes and reads the description of that.
//
// Arrays are buffers of their own where Metal allows it. Otherwise the arguments hold their GPU
// addresses, as they do on other targets.

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/IntrinsicInst.h>

#include <map>

#include "abi/launch.hpp"
#include "base/json.hpp"
#include "compiler/ir.hpp"
#include "targets/apple/codegen/expressions.hpp"
#include "targets/apple/codegen/versions.hpp"

namespace ingot::apple {
namespace {

using namespace llvm;
using namespace compiler;

constexpr const char* format_name = "ingot-metal-bindings";

/// The captures, a parameter or a global variable.
struct Part {
  std::string name;
  Span span;
  std::string variable{};
};

std::vector<Part> parts_of(const Export& state) {
  std::vector<Part> parts;
  for (const auto [i, span] : enumerate(state.job.request.parts)) {
    if (span.size > 0) parts.push_back({i == 0 ? "captures" : "arg" + std::to_string(i - 1), span});
  }
  for (const auto [i, global] : enumerate(state.analysis.globals)) {
    parts.push_back({"global" + std::to_string(i), global.to, global.name});
  }
  return parts;
}

const char* role_at(const Export& state, std::uint32_t offset) {
  if (offset < state.job.request.rank * sizeof(Index)) return "range";
  if (is_contained(state.analysis.extents, offset)) return "extent";
  const auto is_here = [&](const StrideSlot& slot) { return slot.offset == offset; };
  return any_of(state.analysis.strides, is_here) ? "stride" : "value";
}

/// As "arg1", or "arg1_stride_16" for a stride 16 bytes into it.
std::string name_at(const Export& state, std::uint32_t offset) {
  const std::string role = role_at(state, offset);
  for (const Part& part : parts_of(state)) {
    const std::uint32_t within = offset - part.span.offset;
    if (within >= part.span.size) continue;
    if (within == 0) return part.name;
    return part.name + (role == "value" ? "_" : "_" + role + "_") + std::to_string(within);
  }
  return role + "_" + std::to_string(offset);
}

std::optional<std::uint64_t> offset_in_block(const Export& state, const Value* pointer) {
  return offset_from(pointer, state.entry.getArg(0), state.entry.getDataLayout());
}

/// Whether a pointer may leave the block other than by a load from a known place.
bool hides_pointers(const Export& state) {
  const Spaces spaces(state);
  return any_of(spaces.origins().accesses(), [&](const Origins::Access& access) {
    const auto is_block = [](const Origins::Object& object) {
      return object.kind == Origins::Kind::holder;
    };
    if (none_of(spaces.origins().of(access.pointer), is_block)) return false;
    const auto offset = offset_in_block(state, access.pointer);
    const auto* load = dyn_cast<LoadInst>(access.instruction);
    if (!offset) return load == nullptr || load->getType()->isPointerTy();
    const std::uint64_t size = load != nullptr
                                   ? load->getDataLayout().getTypeStoreSize(load->getType())
                                   : constant_argument(cast<CallInst>(*access.instruction), 2)
                                         .value_or(state.analysis.block_size);
    return any_of(state.analysis.pointers, [&](const PointerSlot& slot) {
      const bool overlaps = *offset < slot.offset + sizeof(void*) && slot.offset < *offset + size;
      return overlaps && (load == nullptr || *offset != slot.offset || size != sizeof(void*));
    });
  });
}

/// Metal takes its buffers to be separate, and never null.
bool can_be_buffers(const Export& state) {
  const std::vector<PointerSlot>& slots = state.analysis.pointers;
  if (first_array_buffer + slots.size() >= most_buffers || hides_pointers(state)) return false;
  for (const auto [i, fact] : enumerate(state.facts.pointers)) {
    if (fact.allocation != i || slots[i].doubtful) return false;
  }
  return none_of(all_of_kind<ICmpInst>(state.entry), [&](const ICmpInst* test) {
    const auto* load = dyn_cast<LoadInst>(test->getOperand(0));
    return isa<ConstantPointerNull>(test->getOperand(1)) && load != nullptr &&
           offset_in_block(state, load->getPointerOperand());
  });
}

class Binder {
 public:
  explicit Binder(Export& state) : state_(state), buffers_(can_be_buffers(state)) {}

  void run() {
    std::map<std::uint32_t, SmallVector<LoadInst*>> loads;
    for (LoadInst* load : all_of_kind<LoadInst>(state_.entry)) {
      if (const auto offset = offset_in_block(state_, load->getPointerOperand())) {
        loads[*offset].push_back(load);
      }
    }
    // One that is only read through a copy of the block needs its address all the same.
    for (const PointerSlot& slot : state_.analysis.pointers) {
      if (!buffers_) loads.try_emplace(slot.offset);
    }
    for (const auto& [offset, readers] : loads) bind(offset, readers);

    Bindings& bindings = state_.bindings;
    bindings.argument_bytes = alignTo(state_.analysis.block_size, 8);
    for (const Instruction& instruction : instructions(state_.entry)) {
      if (input_name(instruction).starts_with("launch.")) bindings.launch_buffer = next_buffer_;
    }
    bindings.threadgroup_slots = state_.analysis.dynamic_slots;
    for (const GlobalVariable& array : state_.entry.getParent()->globals()) {
      if (const auto slot = dynamic_slot_of(array)) {
        bindings.threadgroup_slots = std::max(bindings.threadgroup_slots, *slot + 1);
      }
    }
  }

 private:
  void bind(std::uint32_t offset, ArrayRef<LoadInst*> readers) {
    const std::string name = name_at(state_, offset);
    const auto& slots = state_.analysis.pointers;
    const auto slot = find_if(slots, [&](const PointerSlot& s) { return s.offset == offset; });
    const bool used = slot != slots.end();
    const bool fixed =
        any_of(state_.analysis.patches, [&](const Patch& patch) { return patch.offset == offset; });
    const bool array = used || (!fixed && readers[0]->getType()->isPointerTy());
    if (array) state_.bindings.arrays.push_back({name, offset, std::nullopt, used && slot->writes});
    if (used && buffers_) {
      state_.bindings.arrays.back().buffer = next_buffer_++;
      give(readers, name, PointerType::getUnqual(state_.entry.getContext()));
      return;
    }
    Type* type =
        array || fixed ? Type::getInt64Ty(state_.entry.getContext()) : readers[0]->getType();
    const std::uint32_t size = type->getPrimitiveSizeInBits() / 8;
    if (offset < taken_ || offset % size != 0) return;
    taken_ = offset + size;
    state_.members.push_back({name, offset, type, array ? "address" : role_at(state_, offset)});
    give(readers, "arguments." + name, type);
  }

  /// Loads of another size stay, and read the arguments as bytes.
  void give(ArrayRef<LoadInst*> readers, const std::string& name, Type* type) const {
    const DataLayout& layout = state_.entry.getDataLayout();
    Value* input = emit_input(state_.entry, name, type);
    for (LoadInst* load : readers) {
      if (layout.getTypeSizeInBits(load->getType()) != layout.getTypeSizeInBits(type)) continue;
      replace(*load, IRBuilder<>(load).CreateBitOrPointerCast(input, load->getType()));
    }
  }

  Export& state_;
  bool buffers_;
  std::uint32_t next_buffer_ = first_array_buffer;
  std::uint32_t taken_ = 0;  ///< The end of the last member.
};

// JSON, written by hand to keep the keys in order and each entry on its line.

std::string number(std::uint64_t value) { return std::to_string(value); }

std::string object(ArrayRef<std::pair<const char*, std::string>> fields, StringRef gap = " ") {
  const auto each = map_to_vector(
      fields, [](const auto& field) { return json_string(field.first) + ": " + field.second; });
  return "{" + join(each, ("," + gap).str()) + "}";
}

template <class Range, class Write>
std::string list(const Range& entries, Write write) {
  const auto lines = map_to_vector<4>(entries, write);
  return lines.empty() ? "[]" : "[\n   " + join(lines, ",\n   ") + "]";
}

std::string write_threads(std::optional<Dim3> size, const CompileOptions& options) {
  return object(
      {{"required",
        size ? "[" + number(size->x) + ", " + number(size->y) + ", " + number(size->z) + "]"
             : "null"},
       {"most", number(size ? size->count() : options.max_threads.value_or(abi::most_threads))}});
}

std::string write_site(const Analysis& analysis, std::uint32_t site) {
  constexpr const char* kinds[] = {"bounds",    "assertion", "exception", "arithmetic",
                                   "recursion", "barrier",   "memory"};
  const Site& described = analysis.info.sites[site];
  return object({{"site", number(site)},
                 {"kind", json_string(kinds[static_cast<int>(described.kind)])},
                 {"message", json_string(described.message)},
                 {"place", json_string(analysis.places[site])}});
}

std::string write_part(const Part& part) {
  return object({{"name", json_string(part.name)},
                 {"offset", number(part.span.offset)},
                 {"bytes", number(part.span.size)},
                 {"variable", part.variable.empty() ? "null" : json_string(part.variable)}});
}

std::string write_member(const Member& member) {
  return object({{"name", json_string(member.name)},
                 {"offset", number(member.offset)},
                 {"type", json_string(type_name(member.type))},
                 {"role", json_string(member.role)}});
}

std::string write_patch(const Patch& patch) {
  return object({{"offset", number(patch.offset)}, {"value", number(patch.value)}});
}

std::string write_array(const ArrayBinding& array) {
  return object({{"name", json_string(array.name)},
                 {"offset", number(array.offset)},
                 {"buffer", array.buffer ? number(*array.buffer) : "null"},
                 {"written", array.written ? "true" : "false"}});
}

std::string write_launch(std::optional<std::uint32_t> buffer) {
  if (!buffer) return "null";
  return object({{"buffer", number(*buffer)},
                 {"bytes", number(sizeof(LaunchRecord))},
                 {"seed", number(offsetof(LaunchRecord, seed))},
                 {"slot_bytes", number(offsetof(LaunchRecord, slot_bytes))}});
}

std::string write_failure() {
  return object({{"buffer", number(failure_buffer)},
                 {"bytes", number(sizeof(FailureRecord))},
                 {"failed", number(offsetof(FailureRecord, failed))},
                 {"site", number(offsetof(FailureRecord, site))},
                 {"index", number(offsetof(FailureRecord, index))},
                 {"extent", number(offsetof(FailureRecord, extent))},
                 {"position", number(offsetof(FailureRecord, position))}});
}

}  // namespace

void bind_arguments(Export& state) { Binder(state).run(); }

std::string write_bindings(const Export& state) {
  const Request& request = state.job.request;
  const Bindings& bindings = state.bindings;
  const std::string text = object(
      {{"format", json_string(format_name)},
       {"version", number(bindings_version)},
       {"kernel", json_string(request.name)},
       {"function", json_string(bindings.function)},
       {"target", object({{"macos", json_string(to_string(state.target.macos))},
                          {"metal", json_string(to_string(state.target.metal))},
                          {"air", json_string(to_string(state.target.air))},
                          {"family", number(state.target.family)}})},
       {"math_mode", json_string(request.options.fastmath ? "fast" : "safe")},
       {"range_rank", number(request.rank)},
       {"threads", write_threads(state.threads, request.options)},
       {"threadgroup_memory", object({{"static_bytes", number(state.analysis.threadgroup_bytes)},
                                      {"slots", number(bindings.threadgroup_slots)}})},
       {"arguments",
        object({{"buffer", number(arguments_buffer)}, {"bytes", number(bindings.argument_bytes)}})},
       {"parts", list(parts_of(state), write_part)},
       {"members", list(state.members, write_member)},
       {"fixed", list(state.analysis.patches, write_patch)},
       {"arrays", list(bindings.arrays, write_array)},
       {"launch", write_launch(bindings.launch_buffer)},
       {"failure", write_failure()},
       {"sites", list(bindings.sites,
                      [&](std::uint32_t site) { return write_site(state.analysis, site); })}},
      "\n ");
  std::string lines;
  for (const StringRef line : split(text, '\n')) lines += (line_prefix + line + "\n").str();
  return lines;
}

}  // namespace ingot::apple
