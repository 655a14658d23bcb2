#pragma once

// The text of each stage, for `code()`, `capture_code` and INGOT_DUMP. Caches keep no text, so
// these compile again.

#include <string>

#include <ingot/launch/inspect.hpp>

#include "launch/program.hpp"

namespace ingot::launcher {

KernelCode list_code(const compiler::Request& request, const abi::Facts& facts,
                     const targets::Target& target);

/// Whether this thread's launches are captured or dumped.
bool is_listing();

/// Adds a variant to this thread's captures, if it has any.
void capture(const Program& program, const abi::Facts& facts, const targets::Target& target,
             const char* error = "");

/// Writes a variant to the INGOT_DUMP folder, if there is one.
void dump(const Program& program, const abi::Facts& facts, const targets::Target& target,
          const std::string& key);

/// Both, for a kernel that has no device form.
void report_refusal(const compiler::Request& request, const std::string& key);

}  // namespace ingot::launcher
