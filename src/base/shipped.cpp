#include "base/shipped.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "base/settings.hpp"

namespace ingot::inline base {
namespace {

namespace fs = std::filesystem;

constexpr const char* own_program = "/proc/self/exe";

const std::string& kernels_folder() {
  static const std::string folder = [] {
    if (!settings().kernels_dir.empty()) return settings().kernels_dir;
    std::error_code ignored;
    return fs::read_symlink(own_program, ignored).string() + ".kernels";
  }();
  return folder;
}

/// In a place such as /tmp, anyone could leave code beside the program.
bool is_trusted(const std::string& folder) {
  struct stat status{};
  struct stat program{};
  return !settings().kernels_dir.empty() ||
         (lstat(folder.c_str(), &status) == 0 && stat(own_program, &program) == 0 &&
          (status.st_uid == 0 || status.st_uid == geteuid() || status.st_uid == program.st_uid));
}

std::vector<std::string> list_targets() {
  std::vector<std::string> targets;
  if (!settings().ship.empty()) targets.push_back(settings().ship);
  if (!is_trusted(kernels_folder())) return targets;
  std::error_code error;
  for (fs::directory_iterator file(kernels_folder(), error), end; !error && file != end;
       file.increment(error)) {
    if (file->path().filename() != settings().ship) targets.push_back(file->path().filename());
  }
  return targets;
}

}  // namespace

std::string shipped_folder(const std::string& target) { return kernels_folder() + "/" + target; }

const std::vector<std::string>& shipped_targets() {
  static const std::vector<std::string> targets = list_targets();
  return targets;
}

}  // namespace ingot::inline base
