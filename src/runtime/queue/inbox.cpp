#include "runtime/queue/inbox.hpp"

#include <cstdio>
#include <utility>

#include <ingot/core/errors.hpp>
#include <ingot/detail/runtime/handover.hpp>

#include "abi/print_format.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "runtime/device/executables.hpp"

namespace ingot::runtime {
namespace {

/// Fills the next placeholder of `ingot_fail_shapes`.
void show_shape(std::string& message, std::int64_t code) {
  const std::size_t place = message.find("{}");
  if (place == std::string::npos) return;
  const auto bits = static_cast<std::uint64_t>(~code);
  message.replace(place, 2, std::to_string(bits >> 32U) + " x " + std::to_string(bits & ~0U));
}

/// Text beyond this is printed without waiting for a wait.
constexpr std::size_t most_text = std::size_t{4} << 20U;

Failure decode(const abi::FailureRecord& record, Device device) {
  Failure failure;
  failure.device = device.name();
  const std::shared_ptr<const abi::KernelInfo> info = find_kernel(record.kernel);
  failure.kernel = info ? info->name : "?";
  if (!info || record.site >= info->sites.size()) return failure;

  const abi::Site& site = info->sites[record.site];
  failure.kind = site.kind;
  failure.message = site.message;
  if (site.kind == FailureKind::bounds && info->debug_level >= 1) {
    failure.index = record.index;
    failure.extent = record.extent;
  }
  if (site.kind == FailureKind::assertion && record.index != 0) {
    show_shape(failure.message, record.index);
    show_shape(failure.message, record.extent);
  }
  if (site.kind == FailureKind::memory && record.extent != 0) {
    failure.message += ". It asked for " + describe_bytes(static_cast<std::size_t>(record.index)) +
                       " of a heap of " + describe_bytes(static_cast<std::size_t>(record.extent));
  }
  if (const auto other = static_cast<std::size_t>(record.index);
      site.kind == FailureKind::barrier && other < info->sites.size()) {
    failure.message = "threads of one group waited at different barriers, " + site.message +
                      " and " + info->sites[other].message;
  }
  if (info->debug_level >= 2) {
    failure.thread = {record.thread[0], record.thread[1], record.thread[2]};
    failure.backtrace = site.backtrace;
  }
  return failure;
}

std::string exchange_thrown(std::string next) {
  struct Latest {
    std::mutex mutex;
    std::string message;
  };
  static auto& latest = *new Latest;  // Static destructors may still wait.
  const std::scoped_lock lock(latest.mutex);
  return std::exchange(latest.message, std::move(next));
}

}  // namespace

void throw_any(const Errors& errors) try {
  if (errors.size() == 1) std::rethrow_exception(errors.front());
  if (errors.size() > 1) throw CompositeException(errors);
} catch (const std::exception& error) {
  exchange_thrown(error.what());
  throw;
}

void Inbox::add_failure(const abi::FailureRecord& record, Device device, std::uint64_t serial) {
  const std::scoped_lock lock(mutex_);
  holds_any_ = true;
  if (failure_.error) return;
  failure_ = {std::make_exception_ptr(KernelException(decode(record, device))), serial};
}

void Inbox::add_fault(std::exception_ptr fault, std::uint64_t serial) {
  const std::scoped_lock lock(mutex_);
  holds_any_ = true;
  if (!fault_.error) fault_ = {std::move(fault), serial};
}

void Inbox::add_messages(const Printed& printed) {
  const std::scoped_lock lock(mutex_);
  holds_any_ = true;
  dropped_ += printed.dropped;
  std::shared_ptr<const abi::KernelInfo> info;
  std::uint32_t info_id = 0;
  for (std::span<const std::uint64_t> rest = printed.words; !rest.empty();) {
    const auto id = static_cast<std::uint32_t>(rest[0] >> 32U);
    const auto index = static_cast<std::uint32_t>(rest[0]);
    if (std::exchange(info_id, id) != id) info = find_kernel(id);
    if (!info || index >= info->prints.size()) break;
    const std::size_t words = 1 + abi::argument_words(info->prints[index]);
    if (words > rest.size()) break;
    std::string complaint;
    const abi::Print& print = info->prints[index];
    abi::format_message(print, rest.data() + 1, print.to_stderr ? complaint : text_);
    if (print.to_stderr) std::fwrite(complaint.data(), 1, complaint.size(), stderr);
    rest = rest.subspan(words);
    if (text_.size() > most_text) {
      std::fwrite(text_.data(), 1, text_.size(), stdout);
      text_.clear();
    }
  }
}

void Inbox::deliver(std::uint64_t serial, Errors& errors) {
  if (!holds_any_) return;
  const std::scoped_lock lock(mutex_);
  if (!text_.empty() || dropped_ > 0) print();
  for (Entry* entry : {&failure_, &fault_}) {
    if (entry->error && entry->serial <= serial) errors.push_back(std::exchange(entry->error, {}));
  }
  holds_any_ = failure_.error || fault_.error;
}

void Inbox::print() {
  std::fwrite(text_.data(), 1, text_.size(), stdout);
  std::fflush(stdout);
  text_ = {};
  if (dropped_ == 0) return;
  std::fprintf(stderr,
               "ingot: %s messages were dropped because the print buffer was full. Raise "
               "INGOT_PRINT_BUFFER_SIZE from %zu bytes, or print less between waits.\n",
               std::to_string(std::exchange(dropped_, 0)).c_str(), settings().print_bytes);
}

}  // namespace ingot::runtime

std::string ingot::detail::take_thrown_failure() { return runtime::exchange_thrown({}); }
