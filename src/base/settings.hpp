#pragma once

// The one place that reads the environment. docs/settings.md describes each variable.

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include <ingot/core/version.hpp>
#include <ingot/runtime/queue.hpp>

namespace ingot::inline base {

inline constexpr int max_batch_operations = 4096;
inline constexpr int max_in_flight = 1024;
/// Of x86-64's ABI, each of which has all that the one before has.
inline constexpr std::array cpu_levels{"x86-64", "x86-64-v2", "x86-64-v3", "x86-64-v4"};

/// What a launch does if its own variant is not built yet.
enum class Compiling : std::uint8_t {
  background,  ///< It takes another that gives the same bits, if there is one.
  wait,
  general,  ///< For tests: even if its own is built, it takes the general one where that can serve.
};

struct Settings {
  std::string cache_dir;  ///< Empty if there is none.
  std::size_t cache_bytes = std::size_t{256} << 20U;
  Compiling compiling = Compiling::background;
  std::string kernels_dir;  ///< Empty for the one beside the program.
  std::string ship;         ///< The target that this run ships kernels for, if any.
  std::string dump_dir;
  std::string dump_target;
  std::optional<Version> via_metal;
  bool dump_stages = true;
  bool resumable = false;
  int cpu_lanes = 0;              ///< With 0, the cost model decides.
  std::optional<bool> cpu_masks;  ///< The processor decides otherwise.
  int gpu_generation = 0;
  std::string libdevice;
  std::string clang;  ///< For Metal source. Empty for the one that built Ingot.
  std::string temporary_dir = "/tmp";
  int debug_level = 0;  ///< The least level of every kernel.

  int cpu_threads = 0;           ///< 0 for as many as the process may use.
  std::optional<bool> batching;  ///< Each device has its own default.
  Batching batch;
  bool spin = true;  ///< Whether a wait spins before it sleeps.
  std::optional<std::size_t> pool_bytes;
  std::optional<std::size_t> memory_limit;
  std::size_t print_bytes = std::size_t{1} << 20U;
  std::optional<std::size_t> heap_bytes;
};

/// Read at the first call. Throws an `Error` for a bad value, at every call.
const Settings& settings();

// These two are apart from the rest so that listing devices never throws.

/// `INGOT_SHIP`, unchecked.
const std::string& ship_setting();
/// The kind of device that it is for, else `INGOT_DEVICE`, else nothing.
const std::string& device_setting();

/// Whether the environment asks an OpenMP runtime to pin its threads. Never throws either.
bool openmp_binds_threads();

}  // namespace ingot::inline base
