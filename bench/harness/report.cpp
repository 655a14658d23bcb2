#include <cstdio>

#include "harness/bench.hpp"
#include "harness/session.hpp"

namespace ingot::bench {
namespace {

std::string json_string(const std::string& text) {
  std::string result = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') result += '\\';
    result += c;
  }
  return result + '"';
}

void print_heading() {
  static bool printed = false;
  if (std::exchange(printed, true)) return;
  std::printf("%-34s %-6s %-26s %9s %9s %-8s %7s %8s\n", "case", "device", "peer", "Ingot", "peer",
              "", "ratio", "target");
}

void print_verdict(const Row& row, double ratio) {
  if (row.target == no_target) {
    std::puts(session.json ? R"("bound": null, "target": null, "met": null})" : "    none");
    return;
  }
  const bool at_least = row.goal == Row::Goal::at_least;
  const bool met = at_least ? ratio >= row.target : ratio <= row.target;
  const char* bound = at_least ? ">=" : "<=";
  if (session.json) {
    std::printf(R"("bound": "%s", "target": %g, "met": %s})"
                "\n",
                bound, row.target, met ? "true" : "false");
  } else {
    std::printf("%s %5.2f  %s\n", bound, row.target, met ? "met" : "MISSED");
  }
}

}  // namespace

void report(const Row& row) {
  const double ratio = row.ours / row.theirs;
  if (session.json) {
    std::printf(
        R"({"case": %s, "device": %s, "peer": %s, "ingot_value": %.5g, "peer_value": %.5g, )"
        R"("unit": %s, "ratio": %.4f, )",
        json_string(row.name).c_str(), json_string(session.device).c_str(),
        json_string(row.peer).c_str(), row.ours, row.theirs, json_string(row.unit).c_str(), ratio);
  } else {
    print_heading();
    std::printf("%-34s %-6s %-26s %9.4g %9.4g %-8s %7.3f ", row.name.c_str(),
                session.device.c_str(), row.peer.c_str(), row.ours, row.theirs, row.unit.c_str(),
                ratio);
  }
  print_verdict(row, ratio);
  std::fflush(stdout);
}

void skip(const std::string& name, const std::string& reason) {
  if (!session.json) print_heading();
  std::fprintf(session.json ? stderr : stdout, "%-34s %-6s skipped: %s\n", name.c_str(),
               session.device.c_str(), reason.c_str());
}

}  // namespace ingot::bench
