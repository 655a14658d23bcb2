#pragma once

namespace ingot::tool {

/// Describes the installation, the cache and the devices, and then what is amiss and its fix.
void print_info();
void print_cache();

}  // namespace ingot::tool
