#pragma once

#include "support/outcome.hpp"

namespace ingot::test {

inline const std::string include_folder = SOURCE_DIR "/include";
inline const std::string consumer = SOURCE_DIR "/tests/toolchain/consumer";
inline const std::string launching_file = consumer + "/squares.cpp";
inline const std::string plain_file = consumer + "/main.cpp";
inline const std::string consumer_output = "1 4 9 ";

inline bool installed(const char* compiler) { return std::filesystem::exists(compiler); }

}  // namespace ingot::test
