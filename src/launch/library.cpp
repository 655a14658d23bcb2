// Opens libraries, and finds their functions by name.

#include "launch/library.hpp"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <fstream>
#include <numeric>

#include "launch/library_arguments.hpp"
#include "launch/names.hpp"
#include "runtime/dispatch.hpp"

namespace ingot {
namespace {

constexpr std::size_t most_suggestions = 5;

std::string read_file(const std::string& path) {
  std::error_code error;
  std::string bytes;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (!error) {
    bytes.resize(size);
    if (std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes))) return bytes;
  }
  throw Error("cannot load library '" + path +
              "': " + (error ? error.message() : "it cannot be read") +
              ". Give the path of a PTX or cubin file.");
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
    const std::string plain = launcher::function_name(function.name());
    ranked.emplace_back(std::min(distance(name, plain), distance(name, function.name())), plain);
  }
  std::ranges::sort(ranked);
  ranked.erase(std::ranges::unique(ranked).begin(), ranked.end());
  ranked.resize(std::min(ranked.size(), most_suggestions));
  std::string names;
  for (const auto& [rank, plain] : ranked) names += (names.empty() ? "" : ", ") + plain;
  return "The nearest names are: " + names + ".";
}

}  // namespace

const std::string& LibraryFunction::name() const { return loaded_->signature.name; }

const std::vector<LibraryParameter>& LibraryFunction::parameters() const {
  return loaded_->signature.parameters;
}

std::string LibraryFunction::signature() const {
  return launcher::function_name(name()) + launcher::describe(parameters());
}

Index LibraryFunction::max_threads() const {
  const std::optional<Dim3>& required = loaded_->signature.required_threads;
  return required ? required->count() : loaded_->executable->footprint().max_threads;
}

Index LibraryFunction::threadgroup_memory() const {
  return static_cast<Index>(loaded_->threadgroup_bytes);
}

void* LibraryFunction::native_handle() const { return loaded_->executable->native_handle(); }

Library::Library(const launcher::LoadedFunctions& loaded) {
  for (const auto& function : loaded) functions_.push_back(LibraryFunction(function));
}

Library Library::from_ptx(std::string_view text) {
  return Library(launcher::load_cuda_library(runtime::launch_device({}), std::string(text), "PTX"));
}

Library Library::load(const std::string& path) {
  return Library(launcher::load_cuda_library(runtime::launch_device({}), read_file(path),
                                             "library '" + path + "'"));
}

LibraryFunction Library::function(std::string_view name) const {
  const auto exact = std::ranges::find(functions_, name, &LibraryFunction::name);
  if (exact != functions_.end()) return *exact;

  std::vector<LibraryFunction> overloads = functions_;
  std::erase_if(overloads, [&](const LibraryFunction& function) {
    return launcher::function_name(function.name()) != name;
  });
  if (overloads.size() == 1) return overloads.front();
  if (overloads.empty()) {
    throw Error("the library has no function '" + std::string(name) + "'. " +
                nearest_names(name, functions_));
  }
  std::string text =
      "the library has several functions '" + std::string(name) + "'. Ask for one of these names:";
  for (const LibraryFunction& overload : overloads) {
    text += "\n  " + overload.name() + ", which is " + overload.signature();
  }
  throw Error(text);
}

}  // namespace ingot
