#include "metal.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <span>

#include <ingot/launch/library.hpp>
#include <ingot/runtime/device.hpp>

namespace ingot::tool {
namespace {

constexpr std::size_t batch_size = 50;

[[noreturn]] void refuse_constant(const std::string& text) {
  throw Error("cannot read the constant '" + text +
              "'. Write it as tile=16, 3=true or origin=1,2.");
}

ConstantValue parse_constant(const std::string& text) {
  const std::size_t equals = text.find('=');
  if (equals == 0 || equals == std::string::npos) refuse_constant(text);
  const std::string key = text.substr(0, equals);
  const std::string value = text.substr(equals + 1);
  ConstantValue constant{key, {}};
  if (key.find_first_not_of("0123456789") == std::string::npos) {
    constant.key = std::strtoll(key.c_str(), nullptr, 10);
  }
  if (value == "true" || value == "false") return {constant.key, value == "true"};
  for (const char* next = value.c_str();;) {
    char* end = nullptr;
    constant.value.elements.push_back(std::strtold(next, &end));
    if (end == next || (*end != ',' && *end != '\0')) refuse_constant(text);
    if (*end == '\0') return constant;
    next = end + 1;
  }
}

/// A constant that is not given is 1, which turns optional code on and divides anything.
std::vector<ConstantValue> completed(std::vector<ConstantValue> values,
                                     const LibraryFunction& function) {
  for (const FunctionConstant& constant : function.constants()) {
    if (std::ranges::any_of(values, [&](const ConstantValue& value) {
          return value.key == constant.name || value.key == constant.index;
        })) {
      continue;
    }
    const char last = constant.type.empty() ? ' ' : constant.type.back();
    values.push_back({constant.index, {}});
    values.back().value.elements.assign(last >= '2' && last <= '4' ? last - '0' : 1, 1);
  }
  return values;
}

bool check(const Library& library, const LibraryFunction& function,
           const std::vector<ConstantValue>& constants, const CompileOptions& options) {
  try {
    library.function(function.name(), completed(constants, function)).compile(options);
    std::printf("ok      %s\n", function.signature().c_str());
    return true;
  } catch (const CompileError& error) {
    std::printf("FAILED  %s\n  %s\n", function.signature().c_str(), error.what());
    return false;
  }
}

std::vector<LibraryFunction> chosen(const Library& library, const std::vector<std::string>& names) {
  if (names.empty()) return library.functions();
  std::vector<LibraryFunction> functions;
  for (const std::string& name : names) {
    const auto found = std::ranges::find(library.functions(), name, &LibraryFunction::name);
    functions.push_back(found == library.functions().end() ? library.function(name) : *found);
  }
  return functions;
}

void list(const LibraryFunction& function) {
  std::puts(function.signature().c_str());
  for (const FunctionConstant& constant : function.constants()) {
    std::printf("  constant %s %s [[function_constant(%u)]]\n", constant.type.c_str(),
                constant.name.c_str(), constant.index);
  }
}

}  // namespace

bool check_metal(const MetalCommand& command) {
  if (!command.file.ends_with(".metal") && !command.file.ends_with(".metallib")) {
    throw Error("cannot check '" + command.file + "'. Give a .metal or a .metallib file.");
  }
  std::vector<ConstantValue> constants;
  std::ranges::transform(command.constants, std::back_inserter(constants), parse_constant);
  CompileOptions options;
  if (!command.target.empty()) options.target = CudaTarget{Architecture(command.target)};
  const Library library = Library::load(command.file, command.options);
  if (library.functions().empty()) {
    throw Error("'" + command.file +
                "' has no kernels. A template needs an instance, and code under #if may need -D.");
  }
  const std::vector<LibraryFunction> functions = chosen(library, command.kernels);
  if (command.list_only) {
    std::ranges::for_each(functions, list);
    return true;
  }

  std::size_t compiled = 0;
  for (std::size_t first = 0; first < functions.size(); first += batch_size) {
    const auto batch =
        std::span(functions).subspan(first, std::min(batch_size, functions.size() - first));
    std::vector<std::string> names;
    std::ranges::transform(batch, std::back_inserter(names), &LibraryFunction::name);
    try {
      library.prepare(names);
    } catch (const CompileError&) {  // NOLINT(bugprone-empty-catch): each kernel reports its own.
    }
    for (const LibraryFunction& function : batch) {
      compiled += check(library, function, constants, options) ? 1 : 0;
      std::fflush(stdout);
    }
  }
  std::printf("%zu of %zu kernels compile for %s\n", compiled, functions.size(),
              command.target.empty() ? device().id().c_str() : command.target.c_str());
  return compiled == functions.size();
}

}  // namespace ingot::tool
