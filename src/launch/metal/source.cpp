// Metal source is compiled when it is loaded, or else taken from the disk cache. A source with
// many templates is then only described, and each is instantiated on first use.

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <mutex>
#include <sstream>

#include "compiler/hash.hpp"
#include "launch/disk_cache.hpp"
#include "launch/metal/code.hpp"
#include "launch/serialize.hpp"

namespace ingot::launcher {
namespace {

namespace fs = std::filesystem;

/// Changes when an included file does, or when one appears that would be found in its place.
std::string fingerprint(const metal::Source& source, const std::vector<std::string>& included) {
  std::error_code ignored;
  std::vector<fs::path> folders{fs::absolute(source.path, ignored).parent_path()};
  folders.insert(folders.end(), source.options.include_paths.begin(),
                 source.options.include_paths.end());
  std::ostringstream state;
  for (const std::string& file : included) {
    std::ostringstream text;
    text << std::ifstream(file, std::ios::binary).rdbuf();
    state << folders.front() << compiler::hash_of(text.view());
    for (const fs::path& found_in : folders) {
      const fs::path name = fs::absolute(file, ignored)
                                .lexically_normal()
                                .lexically_relative(found_in.lexically_normal());
      if (name.empty() || *name.begin() == "..") continue;
      for (const fs::path& folder : folders) state << fs::exists(folder / name, ignored);
    }
  }
  return compiler::hash_of(state.view());
}

/// An entry is the fingerprint, and then the result.
std::shared_ptr<const metal::Module> compile_or_recall(const metal::Source& source) {
  constexpr std::size_t fingerprint_size = 32;
  const std::string key = cache_key(to_bytes(source));
  if (const std::optional<std::string> entry = read_entry(key)) {
    metal::CompiledSource cached =
        read_compiled_source(std::string_view(*entry).substr(fingerprint_size));
    if (entry->starts_with(fingerprint(source, cached.included))) {
      return std::make_shared<metal::Module>(std::move(cached.module));
    }
  }
  metal::CompiledSource compiled = metal::compile_source(source);
  write_entry(key, fingerprint(source, compiled.included) + to_bytes(compiled));
  return std::make_shared<metal::Module>(std::move(compiled.module));
}

class SourceCode final : public MetalCode {
 public:
  explicit SourceCode(metal::Source source)
      : source_(std::move(source)), module_(compile_or_recall(source_)) {}

  [[nodiscard]] std::size_t size() const override { return module_->kernels.size(); }
  [[nodiscard]] const std::string& name(std::size_t index) const override {
    return module_->kernels[index].name;
  }
  [[nodiscard]] MetalKernel described(std::size_t index) const override {
    return {module_, &module_->kernels[index]};
  }

  [[nodiscard]] MetalKernel with_code(std::size_t index) const override {
    if (!lacks_code(module_->kernels[index])) return described(index);
    prepare({name(index)});
    const std::scoped_lock lock(mutex_);
    const auto found = instances_.find(name(index));
    if (found != instances_.end()) return found->second;
    throw CompileError("cannot compile kernel '" + name(index) +
                       "': a file that its source includes has changed. Load the library again.");
  }

  void prepare(const std::vector<std::string>& names) const override {
    metal::Source part = source_;
    {
      const std::scoped_lock lock(mutex_);
      for (const metal::Kernel& kernel : module_->kernels) {
        if (lacks_code(kernel) && std::ranges::count(names, kernel.name) > 0 &&
            !instances_.contains(kernel.name)) {
          part.only.push_back(kernel.name);
        }
      }
    }
    if (part.only.empty()) return;
    const std::shared_ptr<const metal::Module> module = compile_or_recall(part);
    const std::scoped_lock lock(mutex_);
    for (const metal::Kernel& kernel : module->kernels) {
      if (!lacks_code(kernel)) instances_.try_emplace(kernel.name, MetalKernel{module, &kernel});
    }
  }

 private:
  static bool lacks_code(const metal::Kernel& kernel) {
    return kernel.symbol.empty() && kernel.refusal.empty();
  }

  metal::Source source_;
  std::shared_ptr<const metal::Module> module_;
  mutable std::mutex mutex_;  ///< Guards what follows, and is not held while compiling.
  mutable std::map<std::string, MetalKernel> instances_;
};

}  // namespace

LoadedFunctions load_metal_source(std::string text, const std::string& path,
                                  const MetalOptions& options) {
  metal::Source source{.text = std::move(text), .path = path, .options = options};
  // Templates are instantiated later, perhaps in another working folder.
  for (std::string& folder : source.options.include_paths) {
    std::error_code ignored;
    folder = fs::absolute(folder, ignored);
  }
  return functions_of(std::make_shared<SourceCode>(std::move(source)));
}

}  // namespace ingot::launcher
