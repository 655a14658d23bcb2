#pragma once

// Compiled code on disk: the cache that processes share, and the kernels that a program ships. A
// damaged entry, or a folder that cannot be read or written, only means a miss.

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace ingot::launcher {

/// Hashes `description` together with the identity of this very build of Ingot.
std::string cache_key(std::string description);

std::optional<std::string> read_shipped_entry(const std::string& key);
std::optional<std::string> read_cached_entry(const std::string& key);
/// Either of those.
std::optional<std::string> read_entry(const std::string& key);
void write_entry(const std::string& key, std::string_view payload);

/// In a run that ships kernels, writes it unless it is there already. Throws if it cannot.
void ship_entry(const std::string& key, const std::function<std::string()>& payload);

/// Set on a thread whose results another will come for. What it writes is kept in memory too, since
/// the disk may not take it.
inline constinit thread_local bool compiles_ahead = false;
/// Such an entry, which then leaves memory unless this thread compiles ahead.
std::optional<std::string> take_kept_entry(const std::string& key);

}  // namespace ingot::launcher
