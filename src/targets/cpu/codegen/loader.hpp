#pragma once

#include <memory>
#include <string>

namespace ingot::cpu {

/// Links an object file into this process. The result points at `symbol`, and owns the code.
std::shared_ptr<void> load_object(const std::string& object, const std::string& symbol);

}  // namespace ingot::cpu
