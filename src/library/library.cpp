// Opens libraries, and finds their functions by name.

#include "library/library.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>

#include <ingot/detail/core/floating_point.hpp>

#include "base/file.hpp"
#include "base/own_stack.hpp"
#include "base/text.hpp"
#include "metal/air/metallib.hpp"
#include "runtime/queue/dispatch.hpp"

namespace ingot {
namespace {

constexpr std::size_t most_suggestions = 5;
constexpr std::size_t most_source_bytes = std::size_t{64} << 20U;
constexpr std::size_t most_library_bytes = std::size_t{2048} << 20U;

[[noreturn]] void refuse_size(const std::string& origin, std::size_t size, std::size_t most_bytes) {
  throw CompileError("cannot load " + origin + ": it has " + std::to_string(size) +
                     " bytes, and the limit is " + std::to_string(most_bytes >> 20U) +
                     " MiB. Split it into several libraries.");
}

std::string read_library(const std::string& path, std::size_t most_bytes) {
  std::size_t size = 0;
  try {
    const InputFile file(path);
    size = file.size();
    if (size <= most_bytes) return file.contents();
  } catch (const Error& cause) {
    throw Error("cannot load library '" + path + "': " + cause.what() +
                ". Give the path of a PTX, cubin, .metal or .metallib file.");
  }
  refuse_size("library '" + path + "'", size, most_bytes);
}

/// The letters to insert, delete or replace to make one name the other, whatever their case.
std::size_t distance(std::string_view from, std::string_view to) {
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (lower(letter) == lower(to[i - 1]) ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

std::string nearest_names(std::string_view name, const std::vector<LibraryFunction>& functions) {
  if (functions.empty()) return "It has no kernels at all.";
  std::vector<std::pair<std::size_t, std::string>> ranked;
  for (const LibraryFunction& function : functions) {
    const std::string plain = function_name(function.name());
    ranked.emplace_back(std::min(distance(name, plain), distance(name, function.name())), plain);
  }
  std::ranges::sort(ranked);
  ranked.erase(std::ranges::unique(ranked).begin(), ranked.end());
  ranked.resize(std::min(ranked.size(), most_suggestions));
  return "The nearest names are: " +
         joined(ranked, ", ", [](const auto& entry) { return entry.second; }) + ".";
}

launcher::LoadedFunctions load_native(const std::string& code, const std::string& origin) {
  return on_own_stack(
      [&] { return launcher::load_native(runtime::launch_device({}), code, origin); });
}

}  // namespace

std::shared_ptr<const launcher::LoadedFunction> launcher::LoadedFunction::with_parameters(
    std::span<const LibraryParameter> /*stated*/) const {
  throw Error("cannot state the parameters of function '" + name() +
              "': its Metal code declares their types. Call it as it is.");
}

CompiledFunction::CompiledFunction(const detail::Call& call, const CompileOptions& options,
                                   const detail::Shared<const void>& code)
    : CompiledKernel(call, options, 0), code_(code) {}

const std::string& LibraryFunction::name() const { return loaded_->name(); }
const std::vector<LibraryParameter>& LibraryFunction::parameters() const {
  return loaded_->parameters();
}
std::vector<FunctionConstant> LibraryFunction::constants() const { return loaded_->constants(); }
std::string LibraryFunction::signature() const { return loaded_->signature(); }
Index LibraryFunction::max_threads() const { return loaded_->max_threads(); }
Index LibraryFunction::threadgroup_memory() const { return loaded_->threadgroup_memory(); }
void* LibraryFunction::native_handle() const { return loaded_->native_handle(); }

CompiledFunction LibraryFunction::compile(const CompileOptions& options) const {
  return loaded_->compile(options);
}

LibraryFunction LibraryFunction::with_stated(const std::vector<LibraryParameter>& stated) const {
  return LibraryFunction(loaded_->with_parameters(stated));
}

void LibraryFunction::launch(const Launch& config, const detail::CallArgument* arguments,
                             std::size_t count) const {
  const detail::DefaultFloatingPoint environment;  // Numbers are converted.
  loaded_->launch(config, {arguments, count});
}

template <class Pointer>
Library::Library(const std::vector<Pointer>& loaded) {
  for (const Pointer& function : loaded) functions_.push_back(LibraryFunction(function));
}

Library Library::from_ptx(std::string_view text) {
  return Library(load_native(std::string(text), "PTX"));
}

Library Library::from_metal(std::string_view source) { return from_metal(source, {}); }

Library Library::from_metal(std::string_view source, const MetalOptions& options) {
  if (source.size() > most_source_bytes)
    refuse_size("Metal source", source.size(), most_source_bytes);
  return Library(launcher::load_metal_source(std::string(source), "program_source", options));
}

Library Library::from_metallib(std::string_view bytes) {
  const std::string origin = "a Metal library";
  if (bytes.size() > most_library_bytes) refuse_size(origin, bytes.size(), most_library_bytes);
  return Library(launcher::load_metallib(std::string(bytes), origin));
}

Library Library::load(const std::string& path) { return load(path, {}); }

Library Library::load(const std::string& path, const MetalOptions& options) {
  const bool source = path.ends_with(".metal");
  std::string bytes = read_library(path, source ? most_source_bytes : most_library_bytes);
  const std::string origin = "library '" + path + "'";
  if (metal::is_metallib(bytes) || path.ends_with(".metallib")) {
    return Library(launcher::load_metallib(std::move(bytes), origin));
  }
  if (source) return Library(launcher::load_metal_source(std::move(bytes), path, options));
  return Library(load_native(bytes, origin));
}

LibraryFunction Library::function(std::string_view name) const { return function(name, {}); }

LibraryFunction Library::function(std::string_view name,
                                  const std::vector<ConstantValue>& constants) const {
  const detail::DefaultFloatingPoint environment;
  return LibraryFunction(find(name).loaded_->with_constants(constants));
}

void Library::prepare(const std::vector<std::string>& names) const {
  for (const std::string& name : names) std::ignore = find(name);
  if (!names.empty()) functions_.front().loaded_->prepare(names);
}

const LibraryFunction& Library::find(std::string_view name) const {
  const auto exact = std::ranges::find(functions_, name, &LibraryFunction::name);
  if (exact != functions_.end()) return *exact;

  std::vector<const LibraryFunction*> overloads;
  for (const LibraryFunction& function : functions_) {
    if (function_name(function.name()) == name) overloads.push_back(&function);
  }
  if (overloads.size() == 1) return *overloads.front();
  if (overloads.empty()) {
    throw Error("the library has no function '" + std::string(name) + "'. " +
                nearest_names(name, functions_));
  }
  std::string text =
      "the library has several functions '" + std::string(name) + "'. Ask for one of these names:";
  for (const LibraryFunction* overload : overloads) {
    text += "\n  " + overload->name() + ", which is " + overload->signature();
  }
  throw Error(text);
}

}  // namespace ingot
