#pragma once

// Where a program's shipped kernels lie: in one folder, with a subfolder for each target.

#include <string>
#include <vector>

namespace ingot::inline base {

std::string shipped_folder(const std::string& target);

/// The subfolders that there were at the first call, and the one that this run ships for.
const std::vector<std::string>& shipped_targets();

}  // namespace ingot::inline base
