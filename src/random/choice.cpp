#include <ingot/random/choice.hpp>

#include <atomic>
#include <future>
#include <memory>
#include <mutex>
#include <utility>

#include <ingot/array/create.hpp>
#include <ingot/runtime/queue.hpp>

#include "random/alias_table.hpp"
#include "runtime/device/process.hpp"

namespace ingot {
namespace {

/// The copy outlives the fill that asks for it, so it must not land in a command buffer that the
/// caller is encoding, nor wait behind the caller's work. Another thread has neither.
Array<ChoiceColumn> upload(const std::vector<ChoiceColumn>& columns, Device where) {
  const auto send = std::make_shared<std::packaged_task<Array<ChoiceColumn>()>>([&] {
    const Array<ChoiceColumn> array = to_device(columns, where);
    global_queue(where).synchronize();
    return array;
  });
  std::future<Array<ChoiceColumn>> sent = send->get_future();
  runtime::start_thread("ingot-upload", [send] { (*send)(); });
  return sent.get();
}

}  // namespace

struct ChoiceTable::Shared {
  explicit Shared(detail::tandem::AliasTable built)
      : table(std::move(built)),
        on_host{View(table.columns.data(), table.columns.size()), table.capacity} {}

  const detail::tandem::AliasTable table;
  const ChoiceView on_host;
  std::atomic<std::size_t> handles = 1;

  std::mutex mutex;  ///< Guards `copies`, and is held during an upload.
  std::vector<Array<ChoiceColumn>> copies;
};

ChoiceTable::ChoiceTable(const double* weights, std::size_t count)
    : shared_(new Shared(detail::tandem::build_alias_table({weights, count}))) {}

ChoiceTable::ChoiceTable(const std::vector<double>& weights)
    : ChoiceTable(weights.data(), weights.size()) {}

ChoiceTable::ChoiceTable(const ChoiceTable& other) noexcept : shared_(other.shared_) {
  ++shared_->handles;
}

ChoiceTable& ChoiceTable::operator=(const ChoiceTable& other) noexcept {
  ChoiceTable copy(other);
  std::swap(shared_, copy.shared_);
  return *this;
}

ChoiceTable::~ChoiceTable() {
  if (--shared_->handles == 0) delete shared_;
}

const ChoiceView& ChoiceTable::host_view() const { return shared_->on_host; }

ChoiceView ChoiceTable::view(Device where) const {
  const std::scoped_lock lock(shared_->mutex);
  for (const Array<ChoiceColumn>& copy : shared_->copies) {
    if (copy.device() == where) return {copy, shared_->table.capacity};
  }
  shared_->copies.push_back(upload(shared_->table.columns, where));
  return {shared_->copies.back(), shared_->table.capacity};
}

}  // namespace ingot
