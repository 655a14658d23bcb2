#pragma once

#include <iosfwd>
#include <string>
#include <vector>

#include <ingot/core/index.hpp>
#include <ingot/detail/core/api.hpp>
#include <ingot/detail/core/callback.hpp>

namespace ingot {

/// What the devices did during a call to `profile`. Times are in seconds.
struct INGOT_API Profile {
  /// One kernel, fill or copy.
  struct Event {
    std::string name;
    std::string device;
    int queue = 0;
    double start = 0;  ///< Since the profile began.
    double seconds = 0;
    Index bytes_to_device = 0;  ///< Of the host's memory, which a kernel borrowed.
    Index bytes_to_host = 0;    ///< Of that, what it may have written.
  };

  /// All events of one name on one device.
  struct Row {
    std::string name;
    std::string device;
    Index calls = 0;
    double total = 0;
    double shortest = 0;
    double longest = 0;
    Index bytes_to_device = 0;
    Index bytes_to_host = 0;
  };

  std::vector<Event> events;  ///< By start.

  /// Longest total first.
  [[nodiscard]] std::vector<Row> rows() const;
  /// The rows as aligned text, each with its share of the time.
  [[nodiscard]] std::string table() const;
  /// JSON in the Trace Event format, which Perfetto opens.
  [[nodiscard]] std::string trace() const;
  /// Writes `trace()` to a file. Throws an `Error` if it cannot.
  void save_trace(const std::string& path) const;
};

/// Writes the table.
INGOT_API std::ostream& operator<<(std::ostream& out, const Profile& profile);

namespace detail {
INGOT_API double time_work(Callback work);
INGOT_API Profile profile_work(Callback work);
}  // namespace detail

/// Calls `work`, waits for what this thread queued meanwhile, and returns the seconds for which a
/// device was running it. Compilation and the host's own time are left out.
template <class F>
double timed(F&& work) {
  auto call = [&] { work(); };
  return detail::time_work(&call);
}

/// Calls `work`, waits for what any thread queued meanwhile, and returns when each piece ran.
template <class F>
Profile profile(F&& work) {
  auto call = [&] { work(); };
  return detail::profile_work(&call);
}

}  // namespace ingot
