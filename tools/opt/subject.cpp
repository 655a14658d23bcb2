#include "subject.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Verifier.h>

#include "abi/stray_pointers.hpp"
#include "compiler/analysis/host_types.hpp"
#include "compiler/bitcode.hpp"
#include "compiler/ir.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/source_place.hpp"

namespace ingot::opt {

using namespace llvm;
using namespace compiler;

cl::OptionCategory& options() {
  static cl::OptionCategory category("Options");
  return category;
}

namespace {

template <class T>
cl::opt<T> option(StringRef name, T initial, StringRef help) {
  return cl::opt<T>(name, cl::init(initial), cl::desc(help), cl::cat(options()));
}

template <class T>
cl::list<T> list(StringRef name, StringRef form, StringRef help) {
  return cl::list<T>(name, cl::value_desc(form), cl::desc(help), cl::cat(options()));
}

const auto entry_option = option<std::string>(
    "entry", "", "The kernel, whose reach is all that is kept. By default the first definition");
const auto rank = option("rank", 0U, "Of a parallel_for; 0 for a launch of groups");
const auto group_size = option("group-size", 0U, "Threads along x; 0 if that varies");
const auto lane_count = option("lanes", 8U, "Threads in one vector of the CPU");
const auto sm = option("sm", 90, "NVIDIA's compute capability");
const auto room = option("threadgroup-bytes", 48 * 1024, "The most that a group may have");
const auto fastmath = option("fastmath", false, "As in CompileOptions");
const auto unchecked = option("unchecked", false, "Turns CompileOptions::bounds_checks off");
const auto equal_extents = option("equal-extents", false, "All extents equal the first");
const auto null_pointers = list<unsigned>("null", "offset", "A pointer of the block that is null");
const auto pinned_data = list<std::string>("pin", "offset=hex", "Bytes of the block to compile in");
const auto overrides = list<std::string>("overridden", "symbol", "The program overrides it");
const auto host_code =
    list<std::string>("host-code", "symbol[+offset]", "The host's data may hold its address");
const auto references = list<unsigned>(
    "reference", "offset", "In the block, to a struct of a std::vector<double> and four longs");
const auto function_constants =
    list<std::string>("constant", "symbol[=hex]", "A function constant of Metal, and its bytes");

std::string bytes_of(StringRef hex) {
  std::string bytes;
  if (!tryGetFromHex(hex, bytes)) throw CompileError("'" + hex.str() + "' is not hexadecimal");
  return bytes;
}

Request request_of_options() {
  if (rank > 3) throw CompileError("--rank is at most 3");
  Request request{};
  request.rank = static_cast<int>(rank);
  request.options.fastmath = fastmath;
  request.options.bounds_checks = !unchecked;
  request.traits[detail::TargetTrait::gpu] = 1;
  request.traits[detail::TargetTrait::threadgroup_bytes] = room;
  for (const StringRef pin : pinned_data) {
    const auto [offset, hex] = pin.split('=');
    PinnedData& data = request.data.emplace_back(PinnedData{0, bytes_of(hex)});
    if (offset.getAsInteger(10, data.offset)) throw CompileError("write --pin=offset=hex");
  }
  return request;
}

void add_reference(Function& entry, unsigned offset) {
  using abi::loan::Hold, abi::loan::Kind;
  const HostMember values{{.kind = Kind::range,
                           .hold = Hold::alone,
                           .extent = 8,
                           .companions = {8, 16},
                           .header_bytes = 24,
                           .name = "values"},
                          HostType{8, 8}.to_node(entry.getContext())};
  const HostMember reference{{.kind = Kind::object, .hold = Hold::bound},
                             HostType{56, 8, false, {values}}.to_node(entry.getContext())};
  add_to_block_type(entry, {.members = {reference}}, offset, "object");
}

void print_plan(const abi::loan::Plan& plan, raw_ostream& out) {
  for (const abi::loan::Global& global : plan.globals) out << "; global at " << global.to << '\n';
  for (const abi::loan::Copy& copy : plan.copies) {
    out << "; copy of " << copy.size << " bytes from " << copy.from << " to " << copy.to << '\n';
  }
  for (const abi::loan::Count& count : plan.counts) out << "; size at " << count.to << '\n';
  for (const abi::loan::Region& region : plan.regions) {
    if (region.name.empty()) continue;
    out << "; borrows " << region.name << (region.writes ? ": written" : ": read")
        << (region.race.empty() ? "\n" : " in a race\n");
  }
}

Function& entry_of(Module& module) {
  const auto found = find_if(module, [](const Function& function) {
    return !function.isDeclaration() &&
           (entry_option.empty() || function.getName() == entry_option);
  });
  if (found == module.end()) throw CompileError("the file does not define the kernel");
  if (!entry_option.empty()) keep_only(module, {&*found});
  return *found;
}

void print_results(const Analysis& result, raw_ostream& out) {
  for (const auto [i, site] : enumerate(result.info.sites)) {
    out << "; site " << i << ": " << site.message << '\n';
  }
  for (const auto [i, print] : enumerate(result.info.prints)) {
    out << "; print " << i << " of kinds " << print.kinds << ": ";
    out.write_escaped(print.format) << '\n';
  }
  for (const CopiedGlobal& global : result.globals) {
    if (global.is_initializer()) {
      out << "; initialise " << global.name << '\n';
    } else {
      out << "; copy of " << global.name << " at " << global.to.offset << '\n';
    }
  }
  for (const PointerSlot& slot : result.pointers) {
    out << "; pointer at " << slot.offset << (slot.writes ? ": written\n" : ": read\n");
  }
  for (const std::uint32_t offset : result.extents) out << "; extent at " << offset << '\n';
  for (const StrideSlot& slot : result.strides) out << "; stride at " << slot.offset << '\n';
  for (const Span& span : result.counts) out << "; count at " << span.offset << '\n';
  for (const WantedData& data : result.wanted_data) {
    (out << "; wants bits 0x").write_hex(data.bits) << " of the byte at " << data.offset << '\n';
  }
  if (result.loan) print_plan(*result.loan, out);
  if (result.wants_host_code) out << "; wants host code\n";
  for (const Place& place : result.code_places) out << "; perhaps code at " << place.offset << '\n';
  for (const Place& place : result.wanted_functions) {
    out << "; wants the function at " << place.offset << '\n';
  }
}

}  // namespace

Subject::Subject(std::unique_ptr<Module> module)
    : request(request_of_options()),
      job{.request = request, .module = std::move(module)},
      architecture(sm),
      lanes(lane_count),
      bitcode_(write_bitcode(*job.module)) {
  if (!isPowerOf2_32(lanes) || lanes > 32) throw CompileError("--lanes is a power of two up to 32");
  unit_.format = detail::unit_format;
  unit_.function_names = "";
  unit_.bitcode = bitcode_.data();
  unit_.bitcode_size = bitcode_.size();
  request.unit = &unit_;

  job.entry = &entry_of(*job.module);
  if (entry().arg_empty() || !entry().getArg(0)->getType()->isPointerTy()) {
    throw CompileError("the kernel's first parameter must be a pointer, to its argument block");
  }
  request.name = entry().getName();
  job.block = BlockLayout::of(entry());
  job.result.block_size = static_cast<std::uint32_t>(job.block.size);
  for (Function& function : *job.module) {
    if (!function.isDeclaration()) ensure_locations(function);
  }

  for (const StringRef code : host_code) {
    const auto [name, offset] = code.split('+');
    GlobalValue* symbol = job.module->getNamedValue(name);
    HostCode& added = request.host_code.emplace_back(HostCode{{&unit_, name.str()}, 0, nullptr});
    if (symbol == nullptr || (!offset.empty() && offset.getAsInteger(10, added.offset)))
      throw CompileError("write --host-code=symbol+offset, with a symbol of the file");
    job.host_code.push_back(new GlobalVariable(*job.module, symbol->getType(), true,
                                               GlobalValue::ExternalLinkage, symbol, "handle"));
  }
  for (const unsigned offset : references) add_reference(entry(), offset);
  for (const std::string& name : overrides) overridden.push_back({name, nullptr, ""});
  for (const StringRef constant : function_constants) {
    const auto [symbol, hex] = constant.split('=');
    const auto index = static_cast<std::uint32_t>(constants.size());
    constants.push_back({.name = symbol.str(), .index = index, .symbol = symbol.str()});
    if (!hex.empty()) constant_values[index] = bytes_of(hex);
  }
}

const Analysis& Subject::analysis() {
  facts();
  return job.result;
}

const abi::Facts& Subject::facts() {
  if (facts_) return *facts_;
  describe_block(job);
  abi::Facts& facts = facts_.emplace();
  facts.threads = Dim3(group_size.getValue());
  facts.narrow_grid = true;
  for (const auto [i, slot] : enumerate(job.result.pointers)) {
    const bool null = is_contained(null_pointers, slot.offset);
    facts.pointers.push_back({null ? abi::null_pointer : static_cast<std::uint16_t>(i), true});
  }
  for (std::size_t i = 0; i < job.result.extents.size(); ++i) {
    facts.extents.push_back({static_cast<std::uint16_t>(equal_extents ? 0 : i), true});
  }
  for (const StrideSlot& slot : job.result.strides) {
    facts.strides.push_back(slot.last ? abi::Facts::Stride::one : abi::Facts::Stride::narrow);
  }
  facts.counts.resize(job.result.counts.size(), abi::Facts::unknown);
  return facts;
}

apple::Export& Subject::apple_export() {
  return export_.emplace(apple::Export{job, entry(), analysis(), facts(), apple::resolved({})});
}

void Subject::print(raw_ostream& out) const {
  StripDebugInfo(module());
  std::string problems;
  raw_string_ostream stream(problems);
  bool broken_lines = false;
  const bool broken = verifyModule(module(), &stream, &broken_lines);
  out << module();
  if (broken) throw CompileError("the pass left IR that is not valid:\n" + problems);
  print_results(job.result, out);
}

}  // namespace ingot::opt
