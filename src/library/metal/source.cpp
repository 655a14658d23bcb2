// Metal source is compiled when it is loaded, or else taken from the disk cache. A source with
// many templates is then only described, and each is instantiated on first use.

#include <algorithm>
#include <map>
#include <mutex>

#include "launch/disk_cache.hpp"
#include "launch/serialize.hpp"
#include "library/metal/code.hpp"

namespace ingot::launcher {
namespace {

std::shared_ptr<const metal::Module> compile_or_recall(const metal::Source& source) {
  const std::string key = cache_key(to_bytes(source));
  const std::optional<std::string> entry = read_entry(key);
  auto module = std::make_shared<const metal::Module>(entry ? read_metal_module(*entry)
                                                            : metal::compile_source(source));
  if (!entry) write_entry(key, to_bytes(*module));
  ship_entry(key, [&] { return to_bytes(*module); });
  return module;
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
    return instances_.at(name(index));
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
  // Its files are read only here, so the cache's key and every instance see one version of them.
  if (metal::may_read_files(source)) source.preprocessed = metal::preprocess_source(source);
  return functions_of(std::make_shared<SourceCode>(std::move(source)));
}

}  // namespace ingot::launcher
