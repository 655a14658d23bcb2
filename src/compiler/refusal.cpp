#include "compiler/refusal.hpp"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringExtras.h>

#include <set>

#include "compiler/source_place.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

constexpr const char* before_calls = "\n\n";
constexpr std::size_t most_causes = 6;
/// For all causes together: the lines of their first uses' calls, and those of further uses.
constexpr std::size_t most_calls = 6;
constexpr std::size_t most_others = 8;

/// Offences with the same way out: each thing that is wrong, and the calls that lead to it.
using Cause = MapVector<StringRef, SetVector<StringRef>>;

StringRef first_line(StringRef text) { return text.split('\n').first; }

std::string describe_calls(StringRef calls, std::size_t most) {
  SmallVector<StringRef> lines;
  calls.split(lines, '\n', -1, false);
  // The ends say the most: where it happens, and which line of the kernel leads there.
  if (lines.size() > most) lines.erase(lines.begin() + 1, lines.end() - (most - 1));
  std::string text;
  for (const StringRef line : lines) text += ("\n    " + line).str();
  return text;
}

/// All but the first use, with what has not been named yet in front.
std::string describe_others(const Cause& cause, std::size_t most) {
  SetVector<std::string, std::vector<std::string>, std::set<std::string>> lines;
  const auto add = [&](StringRef what, StringRef calls) {
    lines.insert((what + (what.empty() || calls.empty() ? "" : ", ") + first_line(calls)).str());
  };
  add("", cause.front().second.front());
  for (const auto& [what, uses] : drop_begin(cause)) add(what, uses.front());
  for (const auto& [what, uses] : cause) {
    for (const StringRef calls : uses) add(what == cause.front().first ? "" : what, calls);
  }
  const ArrayRef<std::string> others = lines.getArrayRef().drop_front();
  std::string text;
  for (const std::string& line : others.take_front(most)) text += "\n    also " + line;
  if (others.size() > most) text += " (and " + std::to_string(others.size() - most) + " more)";
  return text;
}

}  // namespace

std::string offence_of(const std::string& message, const std::string& calls) {
  return message + before_calls + calls;
}

std::string describe_refusal(const std::string& kernel, ArrayRef<std::string> offences) {
  MapVector<StringRef, Cause> causes;
  for (const StringRef offence : offences) {
    const auto [message, calls] = offence.rsplit(before_calls);
    const auto [what, fix] = message.split('\n');
    causes[fix.empty() ? what : fix][what].insert(calls);
  }
  const std::size_t shown = std::min(causes.size(), most_causes);
  std::string text = "cannot compile kernel '" + shortened(kernel) + "':";
  for (const auto& [fix, cause] : causes.getArrayRef().take_front(shown)) {
    const auto& [what, uses] = cause.front();
    text += (causes.size() == 1 ? " " : "\n- ") + what.str() +
            describe_calls(uses.front(), most_calls / shown) +
            describe_others(cause, most_others / shown);
    if (fix == what) continue;
    for (const StringRef line : split(fix, '\n')) text += ("\n  " + line.trim()).str();
  }
  if (causes.size() > shown) text += "\n- and " + std::to_string(causes.size() - shown) + " more";
  return text;
}

}  // namespace ingot::compiler
