#include "targets/cuda/device/backend.hpp"

#include <algorithm>
#include <array>

#include <ingot/core/errors.hpp>

#include "base/own_stack.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "runtime/device/process.hpp"
#include "targets/cuda/codegen/generation.hpp"
#include "targets/cuda/device/context.hpp"
#include "targets/cuda/device/function.hpp"
#include "targets/cuda/device/pinning.hpp"
#include "targets/cuda/device/rehearsal.hpp"
#include "targets/cuda/device/stopwatch.hpp"
#include "targets/cuda/device/stream.hpp"

namespace ingot::cuda {
namespace {

/// From this size on, pinning is checked against the host's free memory.
constexpr std::size_t checked_bytes = std::size_t{32} << 20U;

std::string name_of(int device) {
  std::array<char, 256> name{};
  driver().device_name(name.data(), static_cast<int>(name.size()) - 1, device);
  return name.data();
}

class CudaBackend final : public runtime::Backend {
 public:
  CudaBackend(int ordinal, int device)
      : Backend(name_of(device), {.orders_by_events = true, .has_own_memory = true}),
        context_(*this, device),
        ordinal_(ordinal) {
    using enum DeviceAttribute;
    const auto get = [&](DeviceAttribute attribute) { return context_.attribute(attribute); };
    limits_ = {.max_threads = get(max_threads),
               .max_group_size = {get(max_block_x), get(max_block_y), get(max_block_z)},
               .max_groups = {get(max_grid_x), get(max_grid_y), get(max_grid_z)},
               .threadgroup_memory = get(opt_in_shared_bytes),
               .cores = get(multiprocessors),
               .host_atomics = get(host_atomics) != 0,
               .interleaves_groups = true};
    if (const int imitated = settings().gpu_generation) {
      limits_.threadgroup_memory =
          std::min<Index>(limits_.threadgroup_memory, threadgroup_bytes_of(imitated));
    }
  }

  Context& context() { return context_; }
  [[nodiscard]] const Limits& limits() const override { return limits_; }

  std::string obstacle(runtime::Probe probe) override {
    if (context_.architecture() < oldest_architecture) {
      return "is sm_" + std::to_string(context_.architecture()) + ", and Ingot needs sm_" +
             std::to_string(oldest_architecture) + " or later";
    }
    const int mode = context_.attribute(DeviceAttribute::compute_mode);
    if (mode == compute_mode_prohibited) return "is closed to all processes by its compute mode";
    // Only a context shows whether it is free, and making one takes a large part of a second.
    const bool claim = probe == runtime::Probe::keeping_it;
    if (mode == compute_mode_default || probe == runtime::Probe::none || (was_free_ && !claim))
      return {};
    const Result result = context_.try_to_open(claim);
    was_free_ = result == result::success;
    if (was_free_) return {};
    if (result == result::device_unavailable) {
      return "is in exclusive mode, and busy with another process";
    }
    return "is in exclusive mode, and gives no context: " + describe(result);
  }

  runtime::Capacity capacity(Storage storage) override {
    if (storage == Storage::shared) return runtime::host_memory();
    const Context::Scope scope(context_);
    runtime::Capacity capacity;
    context_.check(driver().memory_info(&capacity.free, &capacity.total), "measure free memory");
    return capacity;
  }

  void* allocate(std::size_t bytes, Storage storage) override {
    const bool shared = storage == Storage::shared;
    if (shared && bytes >= checked_bytes && bytes > runtime::host_memory().free) return nullptr;
    const Context::Scope scope(context_);
    if (shared && uses_host_pointers_) return allocate_pinned(context_, bytes);
    void* memory = nullptr;
    const Result result = shared ? driver().host_allocate(&memory, bytes, host_portable_and_mapped)
                                 : driver().allocate(&memory, bytes);
    if (result == result::out_of_memory) return nullptr;
    context_.check(result, "allocate an array");
    return memory;
  }

  void free(void* memory, std::size_t bytes, Storage storage) noexcept override {
    context_.attempt([&] {
      if (storage == Storage::shared && uses_host_pointers_) {
        free_pinned(memory, bytes);
      } else {
        (storage == Storage::shared ? driver().host_free : driver().free)(memory);
      }
    });
  }

  void map(const void* memory, std::size_t bytes, Storage storage) override {
    if (bytes == 0) return;
    const Context::Scope scope(context_);
    if (storage == Storage::device) {
      check_device_memory(memory, bytes);
    } else if (!uses_host_pointers_) {
      refuse_wrap(bytes, "the system gives it another address for host memory");
    } else if (const Result result = pin(memory, bytes); result != result::success) {
      context_.check_survived(result);
      refuse_wrap(bytes, describe(result));
    }
  }

  void unmap(const void* memory, std::size_t bytes, Storage storage) noexcept override {
    if (bytes > 0 && storage == Storage::shared) context_.attempt([&] { unpin(memory, bytes); });
  }

  std::unique_ptr<runtime::Stream> make_stream() override {
    return cuda::make_stream(context_, timekeeper_);
  }

  bool inspect_stream(void* native) override { return cuda::inspect_stream(context_, native); }

  void await_all_streams() override {
    const Context::Scope scope(context_);
    context_.await_all_streams();
  }

  std::shared_ptr<const runtime::Executable> load(
      const abi::Binary& binary, std::uint32_t id,
      std::shared_ptr<const abi::KernelInfo> info) override {
    return std::make_shared<CompiledFunction>(context_, binary, id, info);
  }

  void admit_work() override { runtime::yield_to_exit(); }
  void close(runtime::Clock::time_point deadline) noexcept override { context_.close(deadline); }

 private:
  [[noreturn]] void refuse_wrap(std::size_t bytes, const std::string& reason) const {
    throw Error("cannot wrap " + describe_bytes(bytes) + " for " + runtime::describe(device()) +
                ": " + reason + ". Copy them with to_device, or use Storage::shared.");
  }

  void check_device_memory(const void* memory, std::size_t bytes) const {
    for (const std::size_t offset : {std::size_t{0}, bytes - 1}) {
      int ordinal = -1;
      driver().pointer_attribute(&ordinal, PointerAttribute::device_ordinal,
                                 static_cast<const std::byte*>(memory) + offset);
      if (ordinal != ordinal_) refuse_wrap(bytes, "they are not that device's memory");
    }
  }

  Context context_;
  Timekeeper timekeeper_{context_};
  bool uses_host_pointers_ = context_.attribute(DeviceAttribute::uses_host_pointers) != 0;
  int ordinal_;
  Limits limits_;
  std::atomic<bool> was_free_ = false;
};

runtime::Discovery find_cards() {
  runtime::Discovery found = on_own_stack(load_driver);
  if (!found.problem.empty()) return found;
  int count = 0;
  const bool counted = driver().device_count(&count) == result::success;
  for (int ordinal = 0, device = 0;
       ordinal < count && driver().device_get(&device, ordinal) == result::success; ++ordinal) {
    found.devices.push_back(std::make_unique<CudaBackend>(ordinal, device));
  }
  if (!found.devices.empty()) return found;
  return {.problem = "NVIDIA's driver lists no device", .is_fault = !counted || count > 0};
}

}  // namespace

runtime::Discovery discover() {
  if (!ship_setting().starts_with("sm_")) return find_cards();
  const int wanted = Architecture(settings().ship).number;
  generation_of({wanted});  // It refuses one that is too old.
  runtime::Discovery found{.devices = find_cards().devices};
  std::erase_if(found.devices, [&](const auto& card) {
    return static_cast<CudaBackend&>(*card).context().architecture() != wanted;
  });
  if (found.devices.empty()) found.devices.push_back(make_rehearsal(wanted));
  return found;
}

Context* context_of(Device device) {
  auto* gpu = dynamic_cast<CudaBackend*>(&runtime::Backend::of(device));
  return gpu == nullptr ? nullptr : &gpu->context();
}

}  // namespace ingot::cuda
