#include "launch/serialize.hpp"

#include <type_traits>

#include "abi/loan.hpp"
#include "base/pack.hpp"

namespace ingot::launcher {
namespace {

using namespace compiler;

template <class T, class U>
concept Is = std::is_same_v<std::remove_const_t<T>, U>;

// Each of these hands a struct's members to `io`, for writing or for reading. Binding them by
// position makes a member that is added later a compile error here.

void members(auto& io, auto& value)
  requires requires { OwnRules::apply(io, value); }
{
  OwnRules::apply(io, value);
}
void members(auto& io, Is<Site> auto& site) {
  auto& [kind, message, backtrace] = site;
  io(kind, message, backtrace);
}
void members(auto& io, Is<Print> auto& print) {
  auto& [braces, format, kinds, strings, to_stderr] = print;
  io(braces, format, kinds, strings, to_stderr);
}
void members(auto& io, Is<KernelInfo> auto& info) {
  auto& [name, debug_level, heap, sites, prints, uses_seed, may_fault, stack, stacks] = info;
  io(name, debug_level, heap, sites, prints, uses_seed, may_fault, stack, stacks);
}
void members(auto& io, Is<Link> auto& link) { io(link.symbol, link.hash); }
void members(auto& io, Is<CopiedGlobal> auto& global) { io(global.from, global.to, global.name); }
void members(auto& io, Is<Patch> auto& patch) { io(patch.offset, patch.value); }
void members(auto& io, Is<WantedData> auto& data) { io(data.offset, data.size, data.bits); }
void members(auto& io, Is<StrideSlot> auto& slot) { io(slot.offset, slot.last); }
void members(auto& io, Is<PointerSlot> auto& slot) {
  auto& [offset, writes, doubtful, view_rank, element_bytes] = slot;
  io(offset, writes, doubtful, view_rank, element_bytes);
}
void members(auto& io, Is<Analysis> auto& analysis) {
  auto& [links, data, functions, info, bitcode, size, globals, patches, pointers, blind,
         synchronizes, reach, extents, strides, counts, threadgroup, slots, chosen, places, notes,
         rounds, agree, simd, loops, wants_code, code_places, host_code, loan] = analysis;
  io(links, data, functions, info, bitcode, size, globals, patches, pointers, blind, synchronizes,
     reach, extents, strides, counts, threadgroup, slots, chosen, places, notes, rounds, agree,
     simd, loops, wants_code, code_places, host_code, loan);
}
void members(auto& io, Is<Binary> auto& binary) {
  auto& [code, symbol, threadgroup, private_bytes, in_memory, as_text, early, threads, tile, lanes,
         frame, suspends, linear, spins, cost, notes] = binary;
  io(code, symbol, threadgroup, private_bytes, in_memory, as_text, early, threads, tile, lanes,
     frame, suspends, linear, spins, cost, notes);
}
void members(auto& io, const Facts::Pointer& fact) { io(fact.allocation, fact.aligned); }
void members(auto& io, const Facts::Extent& fact) { io(fact.equals, fact.narrow, fact.round); }
void members(auto& io, const Facts& facts) {
  const auto& [threads, narrow, large, visible, pointers, extents, strides, counts] = facts;
  io(threads, narrow, large, visible, pointers, extents, strides, counts);
}
/// A unit stands for its code, never for where it was loaded.
void members(auto& io, const Unit* const& unit) {
  if (unit != nullptr) io(unit->hash);
  io(unit != nullptr);
}
void members(auto& io, const PinnedData& pin) { io(pin.offset, pin.bytes, pin.bits); }
void members(auto& io, const PinnedFunction& pin) {
  io(pin.unit, pin.global, pin.offset, pin.function.unit, pin.function.name);
}
void members(auto& io, const HostCode& code) {
  io(code.symbol.unit, code.symbol.name, code.offset);
}
/// The target enters a variant's key by its identity.
void members(auto& io, const CompileOptions& options) {
  const auto& [name, fastmath, debug, level, inlined, checks, required, most, target] = options;
  io(name, fastmath, debug, level, inlined, checks, required.value_or(Dim3(0)), most.value_or(0));
}
void members(auto& io, const Request& request) {
  const auto& [unit, index, rank, name, options, data, functions, traits, parts, pins, code,
               borrowing] = request;
  io(unit, index, rank, name, options, data, functions, traits.values, traits.is_export, parts,
     pins, code, borrowing);
}

void members(auto& io, Is<metal::Type> auto& type) {
  auto& [name, scalar, width, size, alignment] = type;
  io(name, scalar, width, size, alignment);
}
void members(auto& io, Is<metal::Parameter> auto& parameter) {
  auto& [name, kind, type, index, writable, attribute, condition, reference, constant] = parameter;
  io(name, kind, type, index, writable, attribute, condition, reference, constant);
}
void members(auto& io, Is<metal::Kernel> auto& kernel) {
  auto& [name, symbol, parameters, most, required, refusal] = kernel;
  io(name, symbol, parameters, most, required, refusal);
}
void members(auto& io, Is<metal::FunctionConstant> auto& constant) {
  auto& [name, index, type, symbol, defined] = constant;
  io(name, index, type, symbol, defined);
}
void members(auto& io, Is<metal::Module> auto& module) {
  auto& [bitcode, kernels, constants] = module;
  io(bitcode, kernels, constants);
}
void members(auto& io, const metal::Source& source) {
  const auto& [defines, include_paths, fastmath, time_limit] = source.options;
  io(source.text, source.path, source.only, source.preprocessed, defines, include_paths, fastmath);
}

struct Rules {
  static void apply(auto& io, auto& value) { members(io, value); }
};

std::string written(const auto& value) { return pack<Rules>(value); }

template <class T>
T read(std::string_view bytes) {
  return unpack<T, Rules>(bytes);
}

}  // namespace

std::string to_bytes(const Request& request) { return written(request); }
std::string to_bytes(const Facts& facts) { return written(facts); }
std::string to_bytes(const std::vector<Link>& links) { return written(links); }
std::string to_bytes(const Analysis& analysis) { return written(analysis); }
std::string to_bytes(const Binary& binary) { return written(binary); }
std::string to_bytes(const metal::Source& source) { return written(source); }
std::string to_bytes(const metal::Module& module) { return written(module); }

Analysis read_analysis(std::string_view bytes) { return read<Analysis>(bytes); }
Binary read_binary(std::string_view bytes) { return read<Binary>(bytes); }
metal::Module read_metal_module(std::string_view bytes) { return read<metal::Module>(bytes); }

}  // namespace ingot::launcher
