#pragma once

#include <string>

namespace ingot::bench {

/// What the harness's own files share.
struct Session {
  bool json = false;
  /// "cpu" or "cuda".
  std::string device;
};

inline Session session;

}  // namespace ingot::bench
