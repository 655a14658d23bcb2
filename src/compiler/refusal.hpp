#pragma once

// The text of a `CompileError`.

#include <llvm/ADT/ArrayRef.h>

#include <string>

namespace ingot::compiler {

/// One reason to refuse a kernel, as `Job::offences` keeps it. `message` says what is wrong, and
/// then after a newline the way out. `calls` has a line for each call that leads there.
std::string offence_of(const std::string& message, const std::string& calls);

/// It fits a screen: offences with one way out are told together, and only the first few of them.
std::string describe_refusal(const std::string& kernel, llvm::ArrayRef<std::string> offences);

}  // namespace ingot::compiler
