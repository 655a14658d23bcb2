#pragma once

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <random>
#include <span>
#include <string>
#include <system_error>

namespace support {

/// A file that takes its path only once it is whole, so a failed write leaves the old one.
class OutputFile {
 public:
  explicit OutputFile(const std::string& path) : name_(path) {
    namespace fs = std::filesystem;
    std::error_code unknown;
    const fs::file_status old = fs::status(path, unknown);
    if (path.empty()) fail(ENOENT);
    if (access(path.c_str(), W_OK) != 0 && errno != ENOENT) fail(errno);
    // A pipe or a device is written as it is.
    if (!fs::exists(old) || fs::is_regular_file(old)) {
      target_ = path;
      while (fs::is_symlink(target_)) target_ = target_.parent_path() / fs::read_symlink(target_);
      draft_ = target_.parent_path() / (".draft-" + std::to_string(std::random_device()()));
    }
    file_ = draft_.empty() ? std::fopen(path.c_str(), "wb") : std::fopen(draft_.c_str(), "wbx");
    if (file_ == nullptr) fail(errno);
    if (fs::is_regular_file(old)) fs::permissions(draft_, old.permissions(), unknown);
  }
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile() {
    std::fclose(file_);
    if (!draft_.empty()) unlink(draft_.c_str());
  }

  /// Throws if `path` cannot be written. A pipe is left alone, since closing it would end its
  /// reader.
  static void check(const std::string& path) {
    std::error_code unknown;
    if (!std::filesystem::is_fifo(path, unknown)) const OutputFile trial(path);
  }

  void finish(std::span<const std::byte> bytes) const {
    if (std::fwrite(bytes.data(), 1, bytes.size(), file_) != bytes.size() ||
        std::fflush(file_) != 0 ||
        (!draft_.empty() && std::rename(draft_.c_str(), target_.c_str()) != 0)) {
      fail(errno);
    }
  }

 private:
  [[noreturn]] void fail(int error) const {
    throw std::system_error(error, std::generic_category(), "cannot write '" + name_ + "'");
  }

  std::string name_;
  std::filesystem::path target_;
  std::filesystem::path draft_;
  std::FILE* file_ = nullptr;
};

}  // namespace support
