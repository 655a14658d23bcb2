#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <ingot/core/index.hpp>
#include <ingot/detail/core/api.hpp>

namespace ingot {

namespace runtime {
class Backend;
}

/// The most that one launch may ask of a device.
struct Limits {
  Index max_threads = 0;  ///< In a group.
  Dim3 max_group_size;
  Dim3 max_groups;
  Index threadgroup_memory = 0;  ///< Bytes for a group, static and dynamic together.
  Index cores = 0;               ///< Threads that run CPU kernels, or a GPU's multiprocessors.
  /// Whether a kernel's atomic updates of shared storage are atomic with the host's too.
  bool host_atomics = true;
  /// Whether a core runs many groups at once, and is fastest with many short threads whose
  /// neighbours use neighbouring elements. Otherwise it runs one group to its end.
  bool interleaves_groups = false;
};

/// A device's memory, in bytes.
struct MemoryUse {
  std::size_t total = 0;
  std::size_t free = 0;    ///< As the system or the driver sees it.
  std::size_t live = 0;    ///< Held by this process's arrays.
  std::size_t cached = 0;  ///< Held by the pool for the next arrays.
};

/// The CPU or one GPU. A small value: copy it freely.
class INGOT_API Device {
 public:
  /// The CPU.
  constexpr Device() = default;

  /// The hardware, as "NVIDIA H100".
  [[nodiscard]] const std::string& name() const;
  /// "cpu" or "cuda:0": what `INGOT_DEVICE` and `find_device` take.
  [[nodiscard]] const std::string& id() const;
  /// False only for the CPU.
  [[nodiscard]] constexpr bool is_gpu() const { return number_ > 0; }
  /// How large a launch on it may be.
  [[nodiscard]] const Limits& limits() const;
  /// How much memory it has, and how much is in use now.
  [[nodiscard]] MemoryUse memory() const;

  /// Waits for every queue of the device, and throws their errors.
  void synchronize() const;
  /// Gives the pool's cached memory back to the system, once the work that used it has ended.
  void trim() const;

  friend constexpr bool operator==(const Device&, const Device&) = default;

 private:
  friend class runtime::Backend;
  constexpr explicit Device(int number) : number_(number) {}

  int number_ = 0;
};

/// This thread's device: the one given to `set_device`, else the one that `INGOT_DEVICE` names,
/// else the first GPU that it can use, else the CPU.
INGOT_API Device device();
/// Makes `device` the place of this thread's new arrays and launches. Other threads keep theirs.
INGOT_API void set_device(Device device);

/// The GPUs that this process can use, and then the CPU.
INGOT_API std::vector<Device> devices();
/// The device called "cpu", "cuda" or "cuda:N". Throws an `Error` that lists the real ones.
INGOT_API Device find_device(std::string_view id);
/// Why `devices()` holds no GPU; empty if it holds one.
INGOT_API std::string why_no_gpu();

namespace detail {
/// Whether that is because a driver is installed and does not work. Tests then fail, and do not
/// skip.
INGOT_API bool gpu_driver_is_broken();
/// Each GPU that `devices()` leaves out, with the reason.
INGOT_API std::vector<std::string> gpus_passed_over();
/// The GPU for process number `turn` of those that share the machine, or else the CPU. It tries no
/// other GPU first, which another process might then find busy.
INGOT_API Device claim_gpu(int turn);
}  // namespace detail

/// Ingot's version, as "0.1.0".
INGOT_API const char* version() noexcept;

}  // namespace ingot
