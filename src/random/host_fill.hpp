#pragma once

// Fills on the calling thread. A vector holds one state word of a group's eight lanes, so one step
// makes a row. The words are mapped in batches that stay in the first-level cache.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <type_traits>

#include "random/isa.hpp"
#include "random/maps.hpp"
#include "random/stretch.hpp"

namespace ingot::detail::tandem {

using Lanes = std::uint32_t __attribute__((ext_vector_type(row_blocks)));

template <>
struct Product<Lanes> {
  [[gnu::always_inline]] static Lanes high(const Lanes& a, const Lanes& b) {
    using Long = std::uint64_t __attribute__((ext_vector_type(row_blocks)));
    const Long product = __builtin_convertvector(a, Long) * __builtin_convertvector(b, Long);
    return __builtin_convertvector(product >> 32U, Lanes);
  }
};

/// Reads a stream's rows in order.
class RowReader {
 public:
  static constexpr std::size_t row_bytes = row_words * sizeof(std::uint32_t);

  [[gnu::always_inline]] RowReader(const Stream& stream, std::uint64_t row)
      : stream_(stream), row_(row) {
    const std::uint32_t steps = stream.step_of(row * row_blocks);
    if (steps != 0) state_ = seed_group();
    for (std::uint32_t k = 0; k < steps; ++k) state_ = step(state_);
  }

  /// Meanwhile it fetches as many bytes from `soon` on, so that stores there will not wait.
  [[gnu::always_inline]] void read(std::byte* to, std::uint64_t rows, const std::byte* soon) {
    State<Lanes> state = state_;
    while (rows > 0) {
      const std::uint32_t done = stream_.step_of(row_ * row_blocks);
      if (done == 0) state = seed_group();
      const auto run = std::min<std::uint64_t>(rows, stream_.chunk_length() - done);
      for (std::uint64_t k = 0; k < run; ++k, to += row_bytes, soon += row_bytes) {
        state = step(state);
        store(state, to);
        __builtin_prefetch(soon, 1);
        __builtin_prefetch(soon + 64, 1);
      }
      row_ += run;
      rows -= run;
    }
    state_ = state;
  }

 private:
  /// The lanes lie even ones first, so that the transposition never crosses a vector's halves.
  [[gnu::always_inline]] State<Lanes> seed_group() const {
    const std::uint64_t chunk = stream_.chunk_of(row_ * row_blocks);
    const Lanes low = static_cast<std::uint32_t>(chunk) + Lanes{0, 2, 4, 6, 1, 3, 5, 7};
    const Key& key = stream_.key;
    return scramble<Lanes>({{low, Lanes(static_cast<std::uint32_t>(chunk >> 32U)),
                             Lanes(static_cast<std::uint32_t>(Domain::chunk)), Lanes(chunk_aux)},
                            {Lanes(key[0]), Lanes(key[1]), Lanes(key[2]), Lanes(key[3])}});
  }

  [[gnu::always_inline]] static void store(const State<Lanes>& state, std::byte* to) {
    const auto& [a, b, c, d] = state.exposed;
    const Lanes ab_low = __builtin_shufflevector(a, b, 0, 8, 1, 9, 4, 12, 5, 13);
    const Lanes ab_high = __builtin_shufflevector(a, b, 2, 10, 3, 11, 6, 14, 7, 15);
    const Lanes cd_low = __builtin_shufflevector(c, d, 0, 8, 1, 9, 4, 12, 5, 13);
    const Lanes cd_high = __builtin_shufflevector(c, d, 2, 10, 3, 11, 6, 14, 7, 15);
    const Lanes row[] = {__builtin_shufflevector(ab_low, cd_low, 0, 1, 8, 9, 4, 5, 12, 13),
                         __builtin_shufflevector(ab_low, cd_low, 2, 3, 10, 11, 6, 7, 14, 15),
                         __builtin_shufflevector(ab_high, cd_high, 0, 1, 8, 9, 4, 5, 12, 13),
                         __builtin_shufflevector(ab_high, cd_high, 2, 3, 10, 11, 6, 7, 14, 15)};
    for (std::size_t k = 0; k < 4; ++k)
      std::memcpy(to + (k * sizeof(Lanes)), &row[k], sizeof(Lanes));
  }

  Stream stream_;
  std::uint64_t row_;
  State<Lanes> state_{};
};

/// Reads a stream's bytes in order, from any word on.
class ByteReader {
 public:
  [[gnu::always_inline]] ByteReader(const Stream& stream, std::uint64_t word)
      : rows_(stream, word / row_words), used_(word % row_words * sizeof(std::uint32_t)) {}

  [[gnu::always_inline]] void read(void* destination, std::size_t bytes, const void* soon) {
    auto* to = static_cast<std::byte*>(destination);
    while (bytes > 0) {
      const bool direct = used_ == 0 && bytes >= row_bytes;
      if (direct || !buffered_) {
        rows_.read(direct ? to : buffer_, direct ? bytes / row_bytes : 1,
                   static_cast<const std::byte*>(soon));
      }
      const std::size_t taken =
          direct ? bytes / row_bytes * row_bytes : std::min(bytes, row_bytes - used_);
      if (!direct) std::memcpy(to, buffer_ + used_, taken);
      used_ = (used_ + taken) % row_bytes;
      buffered_ = used_ != 0;
      to += taken;
      bytes -= taken;
    }
  }

 private:
  static constexpr std::size_t row_bytes = RowReader::row_bytes;

  RowReader rows_;
  std::size_t used_;       ///< Of the current row.
  bool buffered_ = false;  ///< Whether `buffer_` holds the current row.
  std::byte buffer_[row_bytes]{};
};

template <class Map>
inline constexpr std::size_t batch_size = 4096 / sizeof(typename Map::Draw);

/// Maps `count` draws, of which the first is the stream's draw number `first`.
template <class Map>
[[gnu::always_inline]] inline void map_batch(const Map& map, const typename Map::Draw* draws,
                                             std::size_t count, std::uint64_t first,
                                             typename Map::Value* __restrict out) {
  if constexpr (Retrying<Map>) {
    char missed[batch_size<Map>];
    for (std::size_t i = 0; i < count; ++i) {
      out[i] = map(draws[i]);
      missed[i] = map.misses(draws[i]);
    }
    const std::string_view flags(missed, count);
    for (std::size_t i = flags.find(1); i < count; i = flags.find(1, i + 1)) {
      out[i] = map.retry(draws[i], first + i);
    }
  } else if constexpr (std::is_same_v<Map, PairMap>) {
    // Clang would size the vectors for the draws, though the work is on their halves.
#pragma clang loop vectorize_width(16)
    for (std::size_t i = 0; i < count; ++i) out[i] = map(draws[i]);
  } else {
    for (std::size_t i = 0; i < count; ++i) out[i] = map(draws[i]);
  }
}

template <class Map>
[[gnu::always_inline]] inline void fill_in_batches(const Map map, const Stretch& stretch,
                                                   typename Map::Value* out) {
  using Draw = typename Map::Draw;
  ByteReader reader(stretch.stream, stretch.first_word);
  if constexpr (std::is_same_v<Map, BitsMap<Draw>>) {
    reader.read(out, stretch.values * sizeof(Draw), out + (batch_size<Map> / 2));
  } else {
    constexpr std::size_t batch = batch_size<Map>;
    const std::uint64_t first = stretch.first_word / (sizeof(Draw) / 4);
    const std::uint64_t total = stretch.values + (stretch.half_pair ? 1 : 0);
    alignas(64) Draw draws[batch];
    for (std::uint64_t done = 0; done < total; done += batch) {
      reader.read(draws, std::min(batch, total - done) * sizeof(Draw), out + done);
      map_batch(map, draws, std::min(batch, stretch.values - done), first + done, out + done);
    }
    if constexpr (std::is_same_v<Map, PairMap>) {
      if (!stretch.half_pair) return;
      const std::uint32_t last = map(draws[stretch.values % batch])[0];
      std::memcpy(out + stretch.values, &last, sizeof(last));
    }
  }
}

template <class Map>
void fill_on_host(const Map& map, const Stretch& stretch, void* out, Isa isa) {
  run_with(isa, [&]() __attribute__((always_inline)) {
    fill_in_batches(map, stretch, static_cast<typename Map::Value*>(out));
  });
}

}  // namespace ingot::detail::tandem
