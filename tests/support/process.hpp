#pragma once

// Runs other programs, for tests and benchmarks of what only a whole process shows.

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <system_error>
#include <vector>

namespace ingot::test {

using Strings = std::vector<std::string>;

inline std::string read_file(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string bytes(std::filesystem::file_size(path), '\0');
  file.read(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  return bytes;
}

/// The path of a file in the folder of the running program.
inline std::string sibling(const std::string& name) {
  return std::filesystem::canonical("/proc/self/exe").parent_path() / name;
}

/// A new folder, removed with all that it holds.
class TemporaryFolder {
 public:
  TemporaryFolder() {
    std::string name = std::filesystem::temp_directory_path() / "ingot-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw std::system_error(errno, std::generic_category());
    path_ = name;
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::string& path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ + "/" + name; }

 private:
  std::string path_;
};

struct Outcome {
  int status;          ///< The exit status, or 128 plus the signal.
  std::string output;  ///< Standard output and error together.
};

/// A running program. Call `wait` once.
class Process {
 public:
  /// `settings` changes its environment: "NAME=value" sets a variable, and "NAME" removes one.
  explicit Process(const Strings& command, const Strings& settings = {})
      : output_(memfd_create("output", MFD_CLOEXEC)) {
    // Or else threads that write at once could overwrite each other.
    fcntl(output_, F_SETFL, O_APPEND);
    Strings words{"env"};
    for (const std::string& setting : settings) {
      if (setting.find('=') == std::string::npos) {
        words.insert(words.begin() + 1, "--unset=" + setting);
      } else {
        words.push_back(setting);
      }
    }
    words.insert(words.end(), command.begin(), command.end());
    std::vector<char*> argv;
    argv.reserve(words.size() + 1);
    for (std::string& word : words) argv.push_back(word.data());
    argv.push_back(nullptr);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output_, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output_, STDERR_FILENO);
    const int error = posix_spawnp(&id_, argv[0], &actions, nullptr, argv.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) throw std::system_error(error, std::generic_category(), command.front());
  }

  [[nodiscard]] Outcome wait() const {
    int status = 0;
    waitpid(id_, &status, 0);
    std::string output(static_cast<std::size_t>(lseek(output_, 0, SEEK_END)), '\0');
    if (pread(output_, output.data(), output.size(), 0) < 0) output = "(unreadable)";
    close(output_);
    return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), output};
  }

 private:
  int output_;
  pid_t id_ = 0;
};

inline Outcome run(const Strings& command, const Strings& settings = {}) {
  return Process(command, settings).wait();
}

}  // namespace ingot::test
