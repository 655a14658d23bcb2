#include <ingot/random/tandem.hpp>

#include <new>
#include <string>

#include <ingot/core/errors.hpp>

namespace ingot {
namespace detail::tandem {

void refuse_chunk_length(Index length) {
  throw Error("Tandem: the chunk length is " + std::to_string(length) +
              ", and must be a power of two from 1 to 65536. The default is 32.");
}

void refuse_position(std::uint64_t position) {
  throw Error("Tandem: the position is " + std::to_string(position) +
              ", and must be below 2^63. For more streams, use split.");
}

void refuse_draws_while_encoding() {
  throw Error(
      "Tandem: cannot draw on the host inside CommandBuffer::encode, since every run would use the "
      "same numbers. Fill an array, which each run draws anew. If they should repeat, draw them "
      "before encode.");
}

void refuse_range(Int128 range, int output_bits) {
  if (range < 0) {
    throw Error(
        "Below: the range is negative. It is the number of values; the second field, low, "
        "is the least of them.");
  }
  if (range >> 64 != 0) throw Error("Below: the range must be below 2^64. Use Uniform.");
  throw Error("Below: a range of " + std::to_string(static_cast<std::uint64_t>(range)) +
              " does not fit " + std::to_string(output_bits) + " bits. Use a 64-bit output.");
}

}  // namespace detail::tandem

std::vector<Tandem> Tandem::fork(Index count) {
  using namespace detail::tandem;
  check_host_draws();
  if (count < 0 || count > Index{1} << 33) {
    throw Error("Tandem: cannot fork " + std::to_string(count) +
                " children: the count is from 0 to 2^33. For more, use split.");
  }
  const std::uint64_t block = position_ / 128;
  if (block == UINT64_MAX / 128) {
    throw Error("Tandem: cannot fork at the stream's end, bit 2^64. Use split, or set_position.");
  }

  std::vector<Tandem> children;
  try {
    children.reserve(count);
  } catch (const std::bad_alloc&) {
    throw OutOfMemory("Tandem: no memory for " + std::to_string(count) +
                          " children. Fork one, and split that as each child is needed.",
                      count * sizeof(Tandem), 0);
  }
  for (Index i = 0; i < count; ++i) {
    const State pair = derive(key(), block, Domain::fork, static_cast<std::uint32_t>(i / 2));
    children.push_back(Tandem(Stream{half_of(pair, i), stream_.chunk_bits}));
  }
  position_ = (block + 1) * 128;
  return children;
}

}  // namespace ingot
