#include "launch/names.hpp"

#include <cxxabi.h>

#include <cstdlib>
#include <string_view>

namespace ingot::launcher {
namespace {

void erase_all(std::string& text, std::string_view part) {
  for (std::size_t at = 0; (at = text.find(part, at)) != std::string::npos;)
    text.erase(at, part.size());
}

}  // namespace

std::string name_of(const detail::Call& call, const CompileOptions& options) {
  if (!options.name.empty()) return options.name;
  // The signature ends in "[F = <type>]".
  std::string name = call.signature;
  name = name.substr(name.find("= ") + 2);
  name.pop_back();
  erase_all(name, "(anonymous namespace)::");

  constexpr std::string_view function = "ingot::detail::Function<";
  if (name.starts_with(function)) {
    name = name.substr(function.size(), name.size() - function.size() - 1);
    if (name.starts_with('&')) name.erase(0, 1);
  }
  constexpr std::string_view lambda = "(lambda at ";
  if (name.starts_with(lambda)) {
    const std::string place = name.substr(lambda.size(), name.rfind(':') - lambda.size());
    return "lambda at " + place.substr(place.rfind('/') + 1);
  }
  return name.find("(*)") < name.find('<') ? unnamed_function : name;
}

std::string function_name(const std::string& symbol) {
  // The demangler would take a C function called "f" for the type float.
  if (!symbol.starts_with("_Z")) return symbol;
  char* text = abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr);
  std::string name = text == nullptr ? symbol : text;
  std::free(text);
  erase_all(name, "(anonymous namespace)::");
  if (name.starts_with("void ")) name.erase(0, 5);  // Only a template's symbol has its result.
  return name.substr(0, name.find('('));
}

}  // namespace ingot::launcher
