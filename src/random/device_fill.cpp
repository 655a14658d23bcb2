#include "random/device_fill.hpp"

#include <vector>

#include <ingot/core/errors.hpp>
#include <ingot/random/tandem.hpp>

namespace ingot::detail::tandem {
namespace {

std::vector<Index> row_major_strides(const Elements& elements) {
  std::vector<Index> strides(elements.rank, 1);
  for (int d = elements.rank - 1; d > 0; --d) strides[d - 1] = strides[d] * elements.extents[d];
  return strides;
}

bool is_dense(const Elements& elements) {
  Index stride = 1;
  for (int d = elements.rank - 1; d >= 0; --d) {
    if (elements.extents[d] != 1 && elements.strides[d] != stride) return false;
    stride *= elements.extents[d];
  }
  return true;
}

/// Makes a queue this thread's own while it lives.
class QueueScope {
 public:
  explicit QueueScope(const Queue& queue) : previous_(global_queue(queue.device())) {
    set_global_queue(queue);
  }
  QueueScope(const QueueScope&) = delete;
  QueueScope& operator=(const QueueScope&) = delete;
  ~QueueScope() { set_global_queue(previous_); }

 private:
  Queue previous_;
};

void fill_through_copy(const Recipe& recipe, const Stretch& stretch, const Elements& out,
                       const Queue& queue) {
  const QueueScope scope(queue);
  const Allocated dense = allocate(out.extents, out.rank, out.element_bytes, out.element_bytes,
                                   {.device = queue.device()});
  const Owner owner(dense.allocation);
  fill_dense(recipe, stretch, dense.data, queue);
  const std::vector<Index> strides = row_major_strides(out);
  copy_elements({dense.data, out.element_bytes, out.rank, out.extents, strides.data()}, out);
}

}  // namespace

std::uint64_t count_of(const Elements& elements) {
  std::uint64_t count = 1;
  for (int d = 0; d < elements.rank; ++d) count *= elements.extents[d];
  return count;
}

void fill_elements(const Recipe& recipe, const Stretch& stretch, const Elements& out,
                   const Queue& queue) {
  if (count_of(out) == 0) return;
  if (is_dense(out)) {
    fill_dense(recipe, stretch, out.data, queue);
  } else {
    fill_through_copy(recipe, stretch, out, queue);
  }
}

std::uint64_t fill_device(const Stream& stream, std::uint64_t position, const Recipe& recipe,
                          const Elements& out, Device owner, const Queue* queue) {
  const Stretch stretch = stretch_of(stream, position, recipe, count_of(out));
  if (queue != nullptr && queue->device() != owner && count_of(out) > 0) {
    throw LaunchError("Tandem: cannot fill an array of " + owner.id() + " on a queue of " +
                      queue->device().id() + ". Make the array on the queue's device.");
  }
  fill_elements(recipe, stretch, out, queue != nullptr ? *queue : global_queue(owner));
  return stretch.end;
}

}  // namespace ingot::detail::tandem
