#include <atomic>
#include <optional>

#include <ingot/core/errors.hpp>
#include <ingot/runtime/device.hpp>

#include "runtime/backend.hpp"
#include "runtime/dispatch.hpp"
#include "runtime/process.hpp"
#include "runtime/recording.hpp"
#include "runtime/settings.hpp"
#include "runtime/text.hpp"
#include "targets/cpu/backend.hpp"
#include "targets/cuda/backend.hpp"

namespace ingot {
namespace runtime {
namespace {

std::atomic<const cuda::Gpus*> found_gpus = nullptr;

Backend& the_cpu() {
  static const std::unique_ptr<Backend> backend = cpu::make_backend();
  return *backend;
}

/// The first call loads the driver.
const cuda::Gpus& the_gpus() {
  static const cuda::Gpus& gpus = *(found_gpus = new cuda::Gpus(cuda::find_gpus()));
  return gpus;
}

std::optional<Device> device_called(std::string_view id) {
  if (id == "cpu") return Device();
  if (!id.starts_with("cuda")) return std::nullopt;
  for (const auto& gpu : the_gpus().backends) {
    if (id == "cuda" || id == gpu->id()) return gpu->device();
  }
  return std::nullopt;
}

std::string list_devices() {
  std::string text = "This machine has:";
  for (const Device device : devices()) text += "\n  " + device.id() + "  " + device.name();
  if (const std::string why = why_no_gpu(); !why.empty()) text += "\nIt has no GPU: " + why;
  return text;
}

Device default_device() {
  const std::string& wanted = device_setting();
  if (wanted.empty()) return devices().front();
  if (const std::optional<Device> found = device_called(wanted)) return *found;
  throw Error("INGOT_DEVICE is '" + wanted + "', which names no device. " + list_devices());
}

thread_local std::optional<Device> chosen_device;

}  // namespace

Backend::Backend(int number, std::string id, std::string name)
    : device_(number), id_(std::move(id)), name_(std::move(name)) {}

Backend& Backend::of(Device device) {
  if (!device.is_gpu()) return the_cpu();
  return *the_gpus().backends[static_cast<std::size_t>(device.number_ - 1)];
}

void Backend::lose(const std::string& reason) {
  std::call_once(losing_, [&] {
    loss_ = describe(device_) + " " + reason;
    lost_.store(true, std::memory_order_release);
  });
}

std::exception_ptr Backend::loss() const {
  return std::make_exception_ptr(CommandBufferError(loss_));
}

void Backend::check_usable() const {
  enter_runtime();
  if (lost()) std::rethrow_exception(loss());
}

std::vector<Backend*> started_backends() {
  std::vector<Backend*> backends;
  if (const cuda::Gpus* gpus = found_gpus) {
    for (const auto& gpu : gpus->backends) backends.push_back(gpu.get());
  }
  backends.push_back(&the_cpu());
  return backends;
}

int architecture(Device device) { return Backend::of(device).architecture(); }

}  // namespace runtime

using runtime::Backend;

const std::string& Device::name() const { return Backend::of(*this).name(); }
const std::string& Device::id() const { return Backend::of(*this).id(); }
const Limits& Device::limits() const { return Backend::of(*this).limits(); }
MemoryUse Device::memory() const { return Backend::of(*this).pool().use(); }

void Device::synchronize() const {
  runtime::refuse_while_encoding("synchronize");
  Backend::of(*this).queues().synchronize();
}

void Device::trim() const {
  Backend::of(*this).check_usable();
  Backend::of(*this).pool().trim();
}

Device device() {
  if (runtime::chosen_device) return *runtime::chosen_device;
  static const Device fallback = runtime::default_device();
  return fallback;
}

void set_device(Device device) { runtime::chosen_device = device; }

std::vector<Device> devices() {
  std::vector<Device> all;
  for (const auto& gpu : runtime::the_gpus().backends) all.push_back(gpu->device());
  all.emplace_back();
  return all;
}

Device find_device(std::string_view id) {
  if (const std::optional<Device> found = runtime::device_called(id)) return *found;
  throw Error("no device is called '" + std::string(id) + "'. " + runtime::list_devices());
}

std::string why_no_gpu() { return runtime::the_gpus().problem.text; }
bool detail::gpu_driver_is_broken() { return runtime::the_gpus().problem.is_fault; }

const char* version() noexcept { return INGOT_VERSION; }

}  // namespace ingot
