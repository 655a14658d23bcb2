#pragma once

// Clang as a helper process. No shell is involved, so arguments are only ever arguments.

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ingot::metal {

/// Owns a temporary folder. Its failures throw an `Error` that gives only the cause.
class Clang {
 public:
  /// All runs together may take this long.
  explicit Clang(std::chrono::seconds time_limit);
  Clang(const Clang&) = delete;
  Clang& operator=(const Clang&) = delete;
  ~Clang();

  [[nodiscard]] const std::string& folder() const { return folder_; }
  [[nodiscard]] std::string input_path() const { return folder_ + "/input"; }
  /// Makes a file in the folder, and returns its path.
  std::string write(const std::string& name, std::string_view text);

  struct Result {
    std::optional<std::string> output;  ///< None if Clang failed.
    std::string log;
  };

  /// Runs `clang -cc1` with `input` as its standard input, which is also the file `input_path()`.
  Result run(std::vector<std::string> arguments, std::string_view input);

 private:
  std::chrono::seconds time_limit_;
  std::chrono::steady_clock::time_point deadline_;
  std::string folder_;
  std::vector<std::string> made_;  ///< Each folder before what it holds.
};

}  // namespace ingot::metal
