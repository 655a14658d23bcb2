#include "compiler/source_place.hpp"

#include <llvm/ADT/SmallString.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/Path.h>

#include <cstdlib>

#include "abi/matched_names.hpp"
#include "abi/unit_format.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

/// No message gives a column, and inlining passes this one on.
constexpr unsigned guess_column = 0xffff;

/// With its namespaces and classes, but neither parameters nor return type.
std::string short_name(StringRef symbol) {
  ItaniumPartialDemangler demangler;
  std::string name = symbol.str();
  if (demangler.partialDemangle(name.c_str()) || !demangler.isFunction()) return name;
  char* text = demangler.getFunctionName(nullptr, nullptr);
  std::string result = text;
  std::free(text);
  return result;
}

struct Frame {
  std::string text;
  bool standard;
  bool foreign;  ///< In the standard library, or another that the user did not write.
};

bool is_standard(const DISubprogram& function) {
  return function.getFilename().contains("include/c++/") ||
         function.getFilename().contains("-linux-gnu/c++/") ||
         function.getName().starts_with("std::");
}

/// Clang does not record which headers are the system's, so this goes by their paths.
bool is_foreign(const DISubprogram& function) {
  SmallString<128> path = function.getFilename();
  if (path.empty() || is_standard(function)) return true;
  sys::path::make_absolute(function.getDirectory(), path);
  constexpr std::array folders{
      "/usr/include/", "/usr/local/include/", "/lib/clang/", "/Eigen/src/", "/glm/", "/boost/",
      "/_deps/",       "/third_party/"};
  return any_of(folders, [&](const char* folder) { return path.str().contains(folder); });
}

bool is_library(const DISubprogram& function) {
  return function.getFilename().contains(abi::matched::own_headers) ||
         function.getName().starts_with(abi::matched::own_namespace) ||
         function.getName().starts_with(embedded::kernel_prefix);
}

std::vector<Frame> frames_of(const Instruction& instruction) {
  std::vector<Frame> frames;
  for (const DILocation* at = instruction.getDebugLoc(); at != nullptr; at = at->getInlinedAt()) {
    const DISubprogram& function = *at->getScope()->getSubprogram();
    const StringRef name = function.getName();
    const StringRef file = at->getFilename();
    if (is_library(function)) continue;
    std::string text =
        name.starts_with("operator()") ? "a lambda or function object" : shortened(name);
    if (!file.empty()) text += " (" + sys::path::filename(file).str();
    if (at->getLine() != 0) text += ":" + std::to_string(at->getLine());
    if (!file.empty()) text += ")";
    frames.push_back({text, is_standard(function), is_foreign(function)});
  }
  return frames;
}

}  // namespace

void ensure_locations(Function& function) {
  LLVMContext& context = function.getContext();
  if (function.getSubprogram() == nullptr) {
    function.setSubprogram(DISubprogram::getDistinct(
        context, nullptr, short_name(function.getName()), "", nullptr, 0, nullptr, 0, nullptr, 0, 0,
        DINode::FlagZero, DISubprogram::SPFlagDefinition, nullptr));
  }
  const DebugLoc unknown = DILocation::get(context, 0, 0, function.getSubprogram());
  for (Instruction& instruction : instructions(function)) {
    if (!instruction.getDebugLoc()) instruction.setDebugLoc(unknown);
  }
}

std::string call_chain(const Instruction& instruction) {
  std::string chain;
  for (const Frame& frame : frames_of(instruction)) {
    chain += (chain.empty() ? "in " : "\ncalled from ") + frame.text;
  }
  return chain;
}

std::string own_calls(const Instruction& instruction) {
  const std::vector<Frame> frames = frames_of(instruction);
  std::string chain;
  for (const auto [i, frame] : enumerate(frames)) {
    if (frame.foreign) continue;
    const bool first = chain.empty();
    chain += (first ? "in " : "\ncalled from ") + frame.text;
    if (first && i > 0) chain += ", through " + frames[i - 1].text;
  }
  return chain.empty() ? call_chain(instruction) : chain;
}

std::string source_place(const Instruction& instruction) {
  const std::vector<Frame> frames = frames_of(instruction);
  auto own = find_if(frames, [](const Frame& frame) { return !frame.foreign; });
  if (own == frames.end())
    own = find_if(frames, [](const Frame& frame) { return !frame.standard; });
  return own == frames.end() ? "one of Ingot's own kernels" : own->text;
}

bool is_library_code(const Instruction& instruction) {
  const DILocation* at = instruction.getDebugLoc();
  return at != nullptr && is_library(*at->getScope()->getSubprogram());
}

bool is_all_library_code(const Instruction& instruction) {
  bool in_ingot = false;
  for (const DILocation* at = instruction.getDebugLoc(); at != nullptr; at = at->getInlinedAt()) {
    const DISubprogram& function = *at->getScope()->getSubprogram();
    in_ingot = is_library(function);
    if (!in_ingot && !is_standard(function)) return false;
  }
  return in_ingot;
}

void mark_as_guess(Instruction& call) {
  const DILocation* at = call.getDebugLoc();
  call.setDebugLoc(DILocation::get(call.getContext(), at->getLine(), guess_column, at->getScope(),
                                   at->getInlinedAt()));
}

bool follows_a_guess(const Instruction& instruction) {
  for (const DILocation* at = instruction.getDebugLoc(); at != nullptr; at = at->getInlinedAt()) {
    if (at->getColumn() == guess_column) return true;
  }
  return false;
}

unsigned inline_depth(const Instruction& instruction) {
  unsigned depth = 0;
  for (const DILocation* at = instruction.getDebugLoc(); at != nullptr; at = at->getInlinedAt()) {
    ++depth;
  }
  return depth;
}

std::string shortened(StringRef name) {
  constexpr std::size_t plain = 60;
  constexpr std::size_t longest = 120;
  if (name.size() <= plain) return name.str();
  std::string text;
  int depth = 0;
  for (std::size_t i = 0; i < name.size(); ++i) {
    const char c = name[i];
    const StringRef before = name.take_front(i);
    const bool is_operator = before.rtrim("<=>-").ends_with("operator") || before.ends_with("-");
    if (depth == 0) text += c;
    if (c == '<' && !is_operator) ++depth;
    if (c == '>' && !is_operator && depth > 0) {
      --depth;
      if (depth == 0) text += "...>";
    }
  }
  return text.size() <= longest ? text : text.substr(0, longest) + "...";
}

std::string readable(StringRef symbol) {
  return shortened(join(split(demangle(symbol), "[abi:cxx11]"), ""));
}

}  // namespace ingot::compiler
