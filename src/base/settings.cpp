#include "base/settings.hpp"

#include <strings.h>
#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <limits>
#include <string_view>

#include <ingot/core/errors.hpp>

namespace ingot::inline base {
namespace {

std::string text(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

[[noreturn]] void refuse(const char* name, const std::string& expected) {
  throw Error(std::string(name) + " is '" + text(name) + "', but it must be " + expected);
}

int number(const char* name, int least, int most, int otherwise) {
  const std::string value = text(name);
  if (value.empty()) return otherwise;
  int result = 0;
  const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), result);
  if (error != std::errc{} || *end != '\0' || result < least || result > most) {
    refuse(name, "a whole number from " + std::to_string(least) + " to " + std::to_string(most));
  }
  return result;
}

std::optional<std::size_t> bytes(const char* name) {
  const std::string value = text(name);
  if (value.empty()) return std::nullopt;
  std::size_t count = 0;
  const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), count);
  const std::string_view suffix(end);
  unsigned shift = 0;
  if (suffix == "K" || suffix == "k") shift = 10;
  if (suffix == "M" || suffix == "m") shift = 20;
  if (suffix == "G" || suffix == "g") shift = 30;
  if (error != std::errc{} || (shift == 0 && !suffix.empty()) ||
      count > (std::numeric_limits<std::size_t>::max() >> shift)) {
    refuse(name, "a number of bytes, with an optional K, M or G, such as 256M");
  }
  return count << shift;
}

/// True for `yes` and false for `no`.
std::optional<bool> choice(const char* name, const std::string& yes, const std::string& no) {
  const std::string value = text(name);
  if (value.empty()) return std::nullopt;
  if (value != yes && value != no) refuse(name, "'" + yes + "' or '" + no + "'");
  return value == yes;
}

std::optional<Version> metal_version(const char* name) {
  const std::string value = text(name);
  if (value.empty()) return std::nullopt;
  for (const char* known : {"3.0", "3.1", "3.2", "4.0", "4.1"}) {
    if (value == known) return Version{known[0] - '0', known[2] - '0'};
  }
  refuse(name, "3.0, 3.1, 3.2, 4.0 or 4.1");
}

Compiling compiling(const char* name) {
  const std::string value = text(name);
  if (value.empty() || value == "background") return Compiling::background;
  if (value == "wait") return Compiling::wait;
  if (value == "general") return Compiling::general;
  refuse(name, "'background', 'wait' or 'general'");
}

/// The kind of device that runs such a target's code, or nothing.
std::string device_for(const std::string& target) {
  if (std::ranges::find(cpu_levels, target) != cpu_levels.end()) return "cpu";
  const bool is_gpu = target.starts_with("sm_") && (target.size() == 5 || target.size() == 6) &&
                      target[3] != '0' &&
                      target.find_first_not_of("0123456789", 3) == std::string::npos;
  return is_gpu ? "cuda" : "";
}

std::string cache_dir() {
  if (std::string dir = text("INGOT_CACHE_DIR"); !dir.empty()) return dir;
  // The XDG specification has a relative path ignored.
  if (const std::string dir = text("XDG_CACHE_HOME"); dir.starts_with('/')) return dir + "/ingot";
  if (const std::string dir = text("HOME"); !dir.empty()) return dir + "/.cache/ingot";
  return "";
}

Settings read_settings() {
  Settings s;
  s.cache_dir = cache_dir();
  s.cache_bytes = bytes("INGOT_CACHE_SIZE").value_or(s.cache_bytes);
  s.compiling = compiling("INGOT_COMPILE");
  s.kernels_dir = text("INGOT_KERNELS");
  s.ship = ship_setting();
  if (!s.ship.empty() && device_for(s.ship).empty()) {
    refuse("INGOT_SHIP", "one target: x86-64, x86-64-v2, -v3 or -v4, or a GPU such as sm_90");
  }
  s.dump_dir = text("INGOT_DUMP");
  s.dump_target = text("INGOT_DUMP_TARGET");
  s.via_metal = metal_version("INGOT_VIA_METAL");
  s.dump_stages = choice("INGOT_DUMP_STAGES", "on", "off").value_or(true);
  s.resumable = choice("INGOT_CPU_PATH", "resumable", "auto").value_or(false);
  s.cpu_lanes = number("INGOT_CPU_LANES", 1, 32, 0);
  if ((s.cpu_lanes & (s.cpu_lanes - 1)) != 0) refuse("INGOT_CPU_LANES", "1, 2, 4, 8, 16 or 32");
  s.cpu_masks = choice("INGOT_CPU_MASKS", "on", "off");
  s.gpu_generation = number("INGOT_GPU_GENERATION", 70, 999, 0);
  s.libdevice = text("INGOT_LIBDEVICE");
  s.clang = text("INGOT_CXX");
  if (const std::string dir = text("TMPDIR"); !dir.empty()) s.temporary_dir = dir;
  s.debug_level = number("INGOT_DEBUG_LEVEL", 0, 2, 0);

  s.cpu_threads = number("INGOT_CPU_THREADS", 1, 1024, 0);
  s.batching = choice("INGOT_BATCHING", "on", "off");
  s.batch.operations =
      number("INGOT_BATCH_OPERATIONS", 1, max_batch_operations, s.batch.operations);
  s.batch.copy_bytes = bytes("INGOT_BATCH_COPY_SIZE").value_or(s.batch.copy_bytes);
  s.batch.in_flight = number("INGOT_BATCHES_IN_FLIGHT", 1, max_in_flight, s.batch.in_flight);
  s.spin = choice("INGOT_WAIT", "spin", "block").value_or(true);
  s.pool_bytes = bytes("INGOT_POOL_SIZE");
  s.memory_limit = bytes("INGOT_MEMORY_LIMIT");
  s.print_bytes = bytes("INGOT_PRINT_BUFFER_SIZE").value_or(s.print_bytes);
  if (s.print_bytes < 64 || s.print_bytes > (std::size_t{1} << 30U)) {
    refuse("INGOT_PRINT_BUFFER_SIZE", "from 64 bytes to 1G");
  }
  s.heap_bytes = bytes("INGOT_HEAP_SIZE");
  if (s.heap_bytes && (*s.heap_bytes < 1024 || *s.heap_bytes > (std::size_t{32} << 30U))) {
    refuse("INGOT_HEAP_SIZE", "from 1K to 32G");
  }
  return s;
}

}  // namespace

const Settings& settings() {
  static const Settings values = read_settings();
  return values;
}

const std::string& ship_setting() {
  static const std::string value = text("INGOT_SHIP");
  return value;
}

const std::string& device_setting() {
  static const std::string shipping = device_for(ship_setting());
  static const std::string value = shipping.empty() ? text("INGOT_DEVICE") : shipping;
  return value;
}

bool openmp_binds_threads() {
  const auto is_set = [](const char* name) { return !text(name).empty(); };
  const std::string bind = text("OMP_PROC_BIND");
  // LLVM's own variables override the standard's.
  const std::string kmp = text("KMP_AFFINITY");
  if ((!kmp.empty() && kmp != "none" && kmp != "disabled") || is_set("KMP_HW_SUBSET") ||
      is_set("GOMP_CPU_AFFINITY"))
    return true;
  return bind.empty() ? is_set("OMP_PLACES") : strcasecmp(bind.c_str(), "false") != 0;
}

}  // namespace ingot::inline base
