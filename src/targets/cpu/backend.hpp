#pragma once

#include <memory>

#include "runtime/backend.hpp"

namespace ingot::cpu {

std::unique_ptr<runtime::Backend> make_backend();

}  // namespace ingot::cpu
