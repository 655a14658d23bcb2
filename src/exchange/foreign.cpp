#include <algorithm>
#include <span>

#include <ingot/core/errors.hpp>
#include <ingot/exchange/foreign.hpp>

#include "exchange/describe.hpp"
#include "runtime/host_access.hpp"
#include "runtime/text.hpp"

namespace ingot::detail {

void refuse_tensor(const std::string& reason) {
  throw Error("cannot take this DLPack tensor: " + reason + ".");
}

void check_tensor(ElementType type, const Index* extents, int rank, ElementType wanted,
                  int wanted_rank, bool aligned) {
  const std::string reason = exchange::mismatch(type, rank, wanted, wanted_rank);
  if (!reason.empty()) refuse_tensor(reason);
  if (rank > 0 && extents == nullptr) refuse_tensor("it has no shape");
  Index size = 1;
  for (const Index extent : std::span(extents, rank)) {
    if (extent < 0 || __builtin_mul_overflow(size, std::max<Index>(extent, 1), &size)) {
      refuse_tensor("no array has the shape " + runtime::describe_shape(extents, rank));
    }
  }
  if (!aligned) refuse_tensor("its elements are not aligned. Have its producer copy it");
}

int gpu_ordinal(Device device) {
  return device.is_gpu() ? std::stoi(device.id().substr(device.id().find(':') + 1)) : 0;
}

Device gpu_with_ordinal(int ordinal) { return find_device("cuda:" + std::to_string(ordinal)); }

void await_users(const Elements& elements) {
  runtime::await_host_access(runtime::span_of(elements), true);
}

}  // namespace ingot::detail
