
#include <ingot/core/errors.hpp>

namespace ingot {
namespace {

using std::to_string;

const char* name_of(FailureKind kind) {
  switch (kind) {
    case FailureKind::bounds:
      return "out-of-bounds access";
    case FailureKind::assertion:
      return "failed assertion";
    case FailureKind::exception:
      return "exception";
    case FailureKind::arithmetic:
      return "arithmetic error";
    case FailureKind::recursion:
      return "recursion too deep";
    case FailureKind::barrier:
      return "barrier mismatch";
    case FailureKind::memory:
      return "heap error";
  }
  return "error";
}

std::string describe(const Failure& failure) {
  std::string text = "kernel '" + failure.kernel + "' failed on " + failure.device + ": ";
  text += name_of(failure.kind);
  if (failure.index && failure.extent) {
    text += ": index " + to_string(*failure.index) + " is out of bounds for extent " +
            to_string(*failure.extent);
  }
  if (!failure.message.empty()) text += ": " + failure.message;
  if (!failure.thread) {
    return text +
           "\n  For the thread and a backtrace, launch with .options = {.debug_level = 2}, or set "
           "INGOT_DEBUG_LEVEL=2.";
  }
  const auto [x, y, z] = *failure.thread;
  text += "\n  in thread (" + to_string(x) + ", " + to_string(y) + ", " + to_string(z) + ")";
  if (!failure.backtrace.empty()) text += "\n" + failure.backtrace;
  return text;
}

std::string describe(const std::vector<std::exception_ptr>& errors) {
  std::string text = to_string(errors.size()) + " errors:";
  for (const std::exception_ptr& error : errors) {
    try {
      if (error) std::rethrow_exception(error);
    } catch (const std::exception& caught) {
      text += std::string("\n- ") + caught.what();
    } catch (...) {
      text += "\n- an exception of unknown type";
    }
  }
  return text;
}

}  // namespace

KernelException::KernelException(Failure failure)
    : Error(describe(failure)), failure_(std::move(failure)) {}

CompositeException::CompositeException(std::vector<std::exception_ptr> errors)
    : Error(describe(errors)), errors_(std::move(errors)) {}

}  // namespace ingot
