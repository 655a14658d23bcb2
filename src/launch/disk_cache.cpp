#include "launch/disk_cache.hpp"

#include <elf.h>
#include <fcntl.h>
#include <link.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <filesystem>
#include <mutex>
#include <span>
#include <vector>

#include <ingot/core/errors.hpp>
#include <ingot/launch/cache.hpp>

#include "base/file.hpp"
#include "base/hash.hpp"
#include "base/settings.hpp"
#include "base/shipped.hpp"
#include "runtime/device/process.hpp"

/// The linker puts this at libingot's first byte.
extern "C" [[gnu::visibility("hidden")]] const ElfW(Ehdr) __ehdr_start;  // NOLINT

namespace ingot {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view extension = ".kernel";
constexpr std::size_t digits = 32;

/// The notes of libingot, among which is the linker's hash of all its code.
std::string build_identity() {
  const auto* base = reinterpret_cast<const char*>(&__ehdr_start);
  std::string notes;
  for (const auto& segment :
       std::span(reinterpret_cast<const ElfW(Phdr)*>(base + __ehdr_start.e_phoff),
                 __ehdr_start.e_phnum)) {
    if (segment.p_type == PT_NOTE) notes.append(base + segment.p_vaddr, segment.p_memsz);
  }
  return notes;
}

bool enabled() { return !settings().cache_dir.empty() && settings().cache_bytes > 0; }

std::string path_of(const std::string& key, const std::string& folder = settings().cache_dir) {
  return folder + "/" + key + std::string(extension);
}

/// An entry is the hash of what follows, then its key, then the payload.
std::string sealed(const std::string& key, std::string_view payload) {
  const std::string bytes = key + std::string(payload);
  return hash_of(bytes) + bytes;
}

std::optional<std::string> read_file(const std::string& path, const std::string& key,
                                     std::size_t most_bytes) {
  std::string bytes;
  try {
    if (const InputFile file(path); file.size() <= most_bytes) bytes = file.contents();
  } catch (const Error&) {
    return std::nullopt;
  }
  if (bytes.size() < 2 * digits || bytes.compare(digits, digits, key) != 0 ||
      !bytes.starts_with(hash_of(std::string_view(bytes).substr(digits)))) {
    return std::nullopt;
  }
  return bytes.substr(2 * digits);
}

std::optional<std::string> read_shipped(const std::string& target, const std::string& key) {
  const std::string path = path_of(key, shipped_folder(target));
  if (access(path.c_str(), R_OK) != 0) return std::nullopt;
  return read_file(path, key, std::size_t{1} << 30U);
}

struct Entry {
  fs::path path;
  std::size_t bytes;
  timespec used;
};

/// With the unfinished files that a killed process left.
std::vector<Entry> list_entries() {
  std::vector<Entry> entries;
  std::error_code error;
  for (fs::directory_iterator file(settings().cache_dir, error), end; !error && file != end;
       file.increment(error)) {
    const std::string name = file->path().filename();
    struct stat status{};
    if (name.find_first_not_of("0123456789abcdef") == digits &&
        name.substr(digits).starts_with(extension) && stat(file->path().c_str(), &status) == 0 &&
        S_ISREG(status.st_mode)) {
      entries.push_back({file->path(), static_cast<std::size_t>(status.st_size), status.st_mtim});
    }
  }
  return entries;
}

/// Drops the entries that were used longest ago, and leaves some room.
void trim() {
  std::vector<Entry> entries = list_entries();
  std::ranges::sort(entries, std::greater(), [](const Entry& entry) {
    return std::pair(entry.used.tv_sec, entry.used.tv_nsec);
  });
  const std::size_t room = settings().cache_bytes / 4 * 3;
  std::size_t kept = 0;
  for (const Entry& entry : entries) {
    kept += entry.bytes;
    if (kept > room) unlink(entry.path.c_str());
  }
}

/// Listing a large cache takes longer than a compilation, so the key draws lots: on average, once
/// for every 1/64 of the limit that is written.
bool due_for_trim(const std::string& key, std::size_t written) {
  const std::size_t interval = std::max<std::size_t>(settings().cache_bytes / 64, 1);
  return std::stoull(key.substr(0, 15), nullptr, 16) % interval < written;
}

struct Kept {
  using Entry = std::pair<std::string, std::string>;
  std::mutex mutex;
  std::deque<Entry> entries;  ///< The newest first.
};

Kept& kept() {
  static Kept instance;
  return instance;
}

void keep(const std::string& key, std::string_view payload) {
  constexpr std::size_t most = 1024;
  Kept& all = kept();
  const std::scoped_lock lock(all.mutex);
  if (all.entries.size() == most) all.entries.pop_back();
  all.entries.emplace_front(key, payload);
}

}  // namespace

std::string launcher::cache_key(std::string description) {
  static const std::string identity = build_identity();
  return hash_of(description.append(identity));
}

std::optional<std::string> launcher::read_shipped_entry(const std::string& key) {
  for (const std::string& target : shipped_targets()) {
    if (auto payload = read_shipped(target, key)) return payload;
  }
  return std::nullopt;
}

std::optional<std::string> launcher::read_cached_entry(const std::string& key) {
  if (!enabled()) return std::nullopt;
  // This marks the entry as used, and finds the usual miss without the cost of an exception.
  const std::string path = path_of(key);
  if (utimensat(AT_FDCWD, path.c_str(), nullptr, 0) != 0 && errno == ENOENT) return std::nullopt;
  return read_file(path, key, settings().cache_bytes);
}

std::optional<std::string> launcher::read_entry(const std::string& key) {
  std::optional<std::string> payload = read_shipped_entry(key);
  return payload ? payload : read_cached_entry(key);
}

void launcher::ship_entry(const std::string& key, const std::function<std::string()>& payload) {
  const std::string& target = settings().ship;
  if (target.empty() || read_shipped(target, key)) return;
  const std::string bytes = sealed(key, payload());
  std::error_code ignored;
  fs::create_directories(shipped_folder(target), ignored);
  try {
    Replacement file(path_of(key, shipped_folder(target)));
    file.write(bytes);
    file.commit();
  } catch (const Error& cause) {
    throw Error("cannot ship a kernel to " + shipped_folder(target) + ": " + cause.what() +
                ". Set INGOT_KERNELS to a folder that can be written.");
  }
}

std::optional<std::string> launcher::take_kept_entry(const std::string& key) {
  Kept& all = kept();
  const std::scoped_lock lock(all.mutex);
  const auto found = std::ranges::find(all.entries, key, &Kept::Entry::first);
  if (found == all.entries.end()) return std::nullopt;
  std::string payload = found->second;
  if (!compiles_ahead) all.entries.erase(found);
  return payload;
}

void launcher::write_entry(const std::string& key, std::string_view payload) {
  std::optional<runtime::ExitFence> fence;  // Or exit could leave half a file.
  if (compiles_ahead) {
    fence.emplace();
    keep(key, payload);
  }
  if (!enabled()) return;
  std::error_code ignored;
  if (fs::create_directories(settings().cache_dir, ignored)) {
    fs::permissions(settings().cache_dir, fs::perms::owner_all, ignored);
  }
  const std::string bytes = sealed(key, payload);
  try_replace_file(path_of(key), bytes);
  if (due_for_trim(key, bytes.size())) trim();
}

DiskCache disk_cache() {
  DiskCache cache{.folder = settings().cache_dir, .limit = settings().cache_bytes};
  for (const Entry& entry : list_entries()) {
    ++cache.entries;
    cache.bytes += entry.bytes;
  }
  return cache;
}

void clear_disk_cache() {
  for (const Entry& entry : list_entries()) {
    if (unlink(entry.path.c_str()) == 0 || errno == ENOENT) continue;
    throw Error("cannot delete " + entry.path.string() + ": " + std::strerror(errno) +
                ". Check the folder's permissions.");
  }
}

}  // namespace ingot
