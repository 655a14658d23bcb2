// Writes a profile as a table and as a trace.

#include <algorithm>
#include <array>
#include <charconv>
#include <map>
#include <set>
#include <string_view>
#include <tuple>

#include <ingot/core/errors.hpp>
#include <ingot/detail/core/floating_point.hpp>
#include <ingot/runtime/profile.hpp>

#include "base/file.hpp"
#include "base/json.hpp"

namespace ingot {
namespace {

/// Unlike `printf`, the same in every locale.
std::string fixed(double value, int decimals) {
  std::array<char, 400> text{};
  char* end = std::to_chars(text.data(), text.data() + text.size(), value, std::chars_format::fixed,
                            decimals)
                  .ptr;
  return {text.data(), end};
}

std::string duration(double seconds) {
  if (seconds >= 1) return fixed(seconds, 2) + " s";
  return seconds >= 1e-3 ? fixed(seconds * 1e3, 2) + " ms" : fixed(seconds * 1e6, 2) + " us";
}

std::string amount(Index bytes) {
  const auto value = static_cast<double>(bytes);
  if (value >= 1e9) return fixed(value / 1e9, 2) + " GB";
  if (value >= 1e6) return fixed(value / 1e6, 2) + " MB";
  return value >= 1e3 ? fixed(value / 1e3, 2) + " kB" : std::to_string(bytes) + " B";
}

std::string table_line(const std::vector<std::string>& cells, const std::string& name) {
  std::string line;
  for (const std::string& cell : cells) {
    line.append(10 - std::min<std::size_t>(cell.size(), 10), ' ').append(cell).push_back(' ');
  }
  return line + ' ' + name + '\n';
}

std::string label(const char* kind, int process, int thread, const std::string& name) {
  return R"({"ph":"M","name":")" + std::string(kind) + R"(","pid":)" + std::to_string(process) +
         R"(,"tid":)" + std::to_string(thread) + R"(,"args":{"name":)" + json_string(name) +
         "}},\n";
}

}  // namespace

std::vector<Profile::Row> Profile::rows() const {
  const detail::DefaultFloatingPoint environment;
  std::map<std::pair<std::string_view, std::string_view>, std::size_t> places;
  std::vector<Row> rows;
  for (const Event& event : events) {
    const auto [place, is_new] = places.try_emplace({event.name, event.device}, rows.size());
    if (is_new)
      rows.push_back({.name = event.name, .device = event.device, .shortest = event.seconds});
    Row& row = rows[place->second];
    ++row.calls;
    row.total += event.seconds;
    row.shortest = std::min(row.shortest, event.seconds);
    row.longest = std::max(row.longest, event.seconds);
    row.bytes_to_device += event.bytes_to_device;
    row.bytes_to_host += event.bytes_to_host;
  }
  std::sort(rows.begin(), rows.end(), [](const Row& a, const Row& b) {
    return std::tie(b.total, a.name) < std::tie(a.total, b.name);
  });
  return rows;
}

std::string Profile::table() const {
  const detail::DefaultFloatingPoint environment;
  double all = 0;
  for (const Event& event : events) all += event.seconds;
  const bool borrows =
      std::ranges::any_of(events, [](const Event& event) { return event.bytes_to_device > 0; });
  std::vector<std::string> cells{"share",    "total",   "calls", "mean",
                                 "shortest", "longest", "device"};
  if (borrows) cells.insert(cells.end(), {"to device", "to host"});
  std::string text = table_line(cells, "name");
  for (const Row& row : rows()) {
    cells = {fixed(all > 0 ? 100 * row.total / all : 0, 1) + "%",
             duration(row.total),
             std::to_string(row.calls),
             duration(row.total / static_cast<double>(row.calls)),
             duration(row.shortest),
             duration(row.longest),
             row.device};
    if (borrows)
      cells.insert(cells.end(), {amount(row.bytes_to_device), amount(row.bytes_to_host)});
    const std::string quoted = json_string(row.name);  // Which keeps it on one line.
    text += table_line(cells, quoted.substr(1, quoted.size() - 2));
  }
  return text;
}

// Each device is a process and each queue a thread. Times are in microseconds.
std::string Profile::trace() const {
  const detail::DefaultFloatingPoint environment;
  std::map<std::string_view, int> processes;
  std::set<std::pair<int, int>> threads;
  std::string text = "{\"traceEvents\":[\n";
  for (const Event& event : events) {
    const auto [entry, is_new] =
        processes.try_emplace(event.device, static_cast<int>(processes.size()) + 1);
    const int process = entry->second;
    if (is_new) text += label("process_name", process, 0, event.device);
    if (threads.emplace(process, event.queue).second) {
      text += label("thread_name", process, event.queue, "queue " + std::to_string(event.queue));
    }
    text += R"({"ph":"X","name":)" + json_string(event.name) + R"(,"pid":)" +
            std::to_string(process) + R"(,"tid":)" + std::to_string(event.queue) + R"(,"ts":)" +
            fixed(event.start * 1e6, 3) + R"(,"dur":)" + fixed(event.seconds * 1e6, 3);
    if (event.bytes_to_device > 0) {
      text += R"(,"args":{"bytes to device":)" + std::to_string(event.bytes_to_device) +
              R"(,"bytes to host":)" + std::to_string(event.bytes_to_host) + "}";
    }
    text += "},\n";
  }
  if (!events.empty()) text.erase(text.size() - 2, 1);
  return text + "]}\n";
}

void Profile::save_trace(const std::string& path) const {
  try {
    write_file(path, trace());
  } catch (const Error& cause) {
    throw Error("cannot write the trace to '" + path + "': " + cause.what());
  }
}

std::ostream& operator<<(std::ostream& out, const Profile& profile) {
  return out << profile.table();
}

}  // namespace ingot
