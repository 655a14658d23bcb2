#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <type_traits>
#include <vector>

#include <ingot/array/array.hpp>
#include <ingot/array/copy.hpp>
#include <ingot/detail/random/recipe.hpp>
#include <ingot/detail/random/stream.hpp>
#include <ingot/runtime/command_buffer.hpp>
#include <ingot/runtime/queue.hpp>

namespace ingot {
namespace detail::tandem {

template <class T, class Otherwise>
using TypeOr = std::conditional_t<std::is_void_v<T>, Otherwise, T>;

[[noreturn]] INGOT_API void refuse_chunk_length(Index length);
[[noreturn]] INGOT_API void refuse_position(std::uint64_t position);
[[noreturn]] INGOT_API void refuse_draws_while_encoding();

/// Every run of a command buffer would use what the host drew while encoding it.
inline void check_host_draws() {
  if (runtime::encoding != nullptr) refuse_draws_while_encoding();
}

// Each fills from the bit `position` on, and returns the position after the fill.
INGOT_API std::uint64_t fill_host(const Stream& stream, std::uint64_t position,
                                  const Recipe& recipe, void* out, std::size_t count);
INGOT_API std::uint64_t fill_device(const Stream& stream, std::uint64_t position,
                                    const Recipe& recipe, const Elements& out, Device owner,
                                    const Queue* queue);

}  // namespace detail::tandem

/// A random stream with random access, which gives the same bits on the host and on every device.
/// It is a key, a position in bits and a chunk length; copies draw the same values. Everything but
/// `fill`, `fork` and the saved state works in kernels too. Not for cryptography.
class Tandem {
 public:
  using Key = detail::tandem::Key;
  using Block = detail::tandem::Block;
  using State = detail::tandem::State<std::uint32_t>;
  using result_type = std::uint64_t;

  static constexpr Index default_chunk_length = 32;
  static constexpr Index max_chunk_length = 65536;

  /// The stream of seed 0.
  Tandem() : Tandem(0) {}
  /// Derives the key from `seed`. A chunk length is a power of two, and is part of the stream.
  explicit Tandem(detail::tandem::Uint128 seed, Index chunk_length = default_chunk_length)
      : stream_{key_of(seed), checked_chunk_bits(chunk_length)} {}

  /// The generator that has this key, position and chunk length.
  static Tandem from_key(const Key& key, std::uint64_t position = 0,
                         Index chunk_length = default_chunk_length) {
    Tandem generator(detail::tandem::Stream{key, checked_chunk_bits(chunk_length)});
    generator.set_position(position);
    return generator;
  }

  /// With the chunk length, it decides every bit of the stream.
  [[nodiscard]] Key key() const { return stream_.key; }
  /// The number of steps for which a lane runs before it is seeded again.
  [[nodiscard]] Index chunk_length() const { return stream_.chunk_length(); }
  /// In bits.
  [[nodiscard]] std::uint64_t position() const { return position_; }
  /// Takes any position below 2^63, at the same cost.
  void set_position(std::uint64_t position) {
    if (position >> 63U != 0) [[unlikely]] {
      if (ingot_in_kernel()) ingot_fail("Tandem: a position must be below 2^63");
      detail::tandem::refuse_position(position);
    }
    position_ = position;
  }

  /// Whether both will draw the same from now on.
  friend bool operator==(const Tandem& a, const Tandem& b) {
    return a.stream_ == b.stream_ && a.position_ == b.position_;
  }

  // Children start at position 0, with this generator's chunk length.

  /// The child for a task or thread. It depends on the key alone.
  [[nodiscard]] Tandem split(std::uint64_t index) const { return Tandem(stream_.split(index)); }
  /// The child for a named use. It depends on the key alone.
  [[nodiscard]] Tandem purpose(std::uint64_t identifier) const {
    return Tandem(stream_.purpose(identifier));
  }
  /// Up to 2^33 children that depend on the position too, which moves on to the next block.
  INGOT_API std::vector<Tandem> fork(Index count);

  /// Draws any value of an integer type, or a real in [0, 1).
  template <class T>
  T next(Uniform /*distribution*/ = {}) {
    using namespace detail::tandem;
    static_assert(Word<T> || Real<T>, "Tandem draws float, double and integers of 32 or 64 bits");
    if constexpr (Real<T>) {
      return unit(draw<DrawOf<T>>());
    } else {
      return static_cast<T>(draw<DrawOf<T>>());
    }
  }

  /// A `float` is the first of a pair, and the second is dropped.
  template <detail::tandem::Real T>
  T next(Normal /*distribution*/) {
    if constexpr (std::is_same_v<T, float>) {
      return next_normal_pair()[0];
    } else {
      const auto bits = draw<std::uint64_t>();
      return detail::tandem::normal(bits, stream_, (position_ / 64) - 1);
    }
  }

  /// Draws two independent normal deviates, for the cost of one.
  std::array<float, 2> next_normal_pair() {
    require_room(2, 32);
    const auto first = draw<std::uint32_t>();
    return detail::tandem::normal_pair(first, draw<std::uint32_t>());
  }

  /// Draws an exponential deviate with mean 1.
  template <detail::tandem::Real T>
  T next(Exponential /*distribution*/) {
    return detail::tandem::exponential(draw<detail::tandem::DrawOf<T>>());
  }

  /// Unlike a fill, it replaces a rejected draw by the next one. `T` defaults to the range's type,
  /// or else to `Index`.
  template <class T = void, class W>
  auto next(const Below<W>& below) {
    using namespace detail::tandem;
    using Result = TypeOr<T, TypeOr<W, Index>>;
    const auto [range, low, long_draws] = checked<Result>(below);
    return static_cast<Result>(
        low + (long_draws ? bounded<std::uint64_t>(range) : bounded<std::uint32_t>(range)));
  }

  /// Draws an index, with a probability in proportion to its weight.
  template <detail::tandem::Word T = std::uint32_t>
  T next(const ChoiceView& table) {
    if (table.columns.empty()) [[unlikely]] {
      ingot_fail("this ChoiceView is empty: take one from a ChoiceTable");
    }
    return static_cast<T>(table.choose(draw<std::uint64_t>()));
  }
  /// The same on the host. A kernel needs the table's view.
  template <detail::tandem::Word T = std::uint32_t>
  T next(const ChoiceTable& table) {
    if (ingot_in_kernel()) {
      ingot_refuse(
          "a ChoiceTable stays on the host: pass it as an argument, or capture its view()");
      return 0;
    }
    return next<T>(table.host_view());
  }

  /// Queues a fill of the elements in row-major order, and returns with the position after it.
  template <class T, int N, class Distribution = Uniform>
  void fill(const Array<T, N>& out, const Distribution& distribution = {}) {
    fill_array(out, distribution, nullptr);
  }
  /// The same on `queue`, which must be of the array's device.
  template <class T, int N, class Distribution>
  void fill(const Array<T, N>& out, const Distribution& distribution, const Queue& queue) {
    fill_array(out, distribution, &queue);
  }

  /// Fills a `std::span` or another contiguous host range, on this thread.
  template <detail::HostRange R, class Distribution = Uniform>
    requires detail::is_contiguous_range<R>
  void fill(R&& out, const Distribution& distribution = {}) {
    using T = std::remove_pointer_t<decltype(std::data(out))>;
    static_assert(!std::is_const_v<T>, "fill: the elements are const");
    position_ =
        detail::tandem::fill_host(stream_, position_, detail::tandem::recipe_for<T>(distribution),
                                  std::data(out), std::size(out));
  }

  // As `std::uniform_random_bit_generator` asks.
  /// The least that a call returns.
  static constexpr result_type min() { return 0; }
  /// The most that a call returns.
  static constexpr result_type max() { return UINT64_MAX; }
  /// Draws 64 bits, so that the distributions of <random> can use it.
  result_type operator()() { return draw<result_type>(); }

  // The building blocks, for conformance tests.
  /// One step of a lane's state.
  static constexpr State step_t(const State& state) { return detail::tandem::step(state); }
  /// The state that `key` gives for a counter, a domain and an auxiliary word.
  static constexpr State seed_f(const Key& key, std::uint64_t counter, std::uint32_t domain,
                                std::uint32_t aux) {
    return detail::tandem::derive(key, counter, detail::tandem::Domain{domain}, aux);
  }
  /// The output of `chunk` at `step`.
  static constexpr Block block(const Key& key, std::uint64_t chunk, std::uint32_t step) {
    return step_t(detail::tandem::Stream{key, 0}.walk(chunk, step)).exposed;
  }

  friend INGOT_API std::istream& operator>>(std::istream& in, Tandem& generator);

 private:
  explicit Tandem(const detail::tandem::Stream& stream) : stream_(stream) {}

  static constexpr Key key_of(detail::tandem::Uint128 seed) {
    const auto word = [&](unsigned k) { return static_cast<std::uint32_t>(seed >> (32 * k)); };
    const Key words = {word(0), word(1), word(2), word(3)};
    return detail::tandem::derive(words, 0, detail::tandem::Domain::seed).exposed;
  }

  static std::uint32_t checked_chunk_bits(Index length) {
    if (length < 1 || length > max_chunk_length || (length & (length - 1)) != 0) [[unlikely]] {
      if (ingot_in_kernel()) ingot_fail("Tandem: a chunk length is a power of two up to 65536");
      detail::tandem::refuse_chunk_length(length);
    }
    return static_cast<std::uint32_t>(__builtin_ctzll(static_cast<std::uint64_t>(length)));
  }

  /// Requires that `count` draws of `width` bits end below 2^64.
  void require_room(std::uint64_t count, std::uint64_t width) const {
    if (position_ > 0 - ((count + 1) * width)) [[unlikely]] {
      ingot_fail("Tandem: the stream ends at bit 2^64; go on with a child, or set_position");
    }
  }

  template <class Draw>
  Draw draw() {
    constexpr std::uint64_t width = 8 * sizeof(Draw);
    if (!ingot_in_kernel()) detail::tandem::check_host_draws();
    require_room(1, width);
    const std::uint64_t start = (position_ + width - 1) / width * width;
    position_ = start + width;
    return detail::tandem::draw_at<Draw>(cursor_.read(stream_, start / 128),
                                         static_cast<std::uint32_t>(start / 32 % 4));
  }

  template <class Draw>
  Draw bounded(std::uint64_t range) {
    const detail::tandem::Lemire<Draw> lemire(range);
    for (;;) {
      const auto bits = draw<Draw>();
      if (!lemire.rejects(bits)) return lemire.value(bits);
    }
  }

  template <class T, int N, class Distribution>
  void fill_array(const Array<T, N>& out, const Distribution& distribution, const Queue* queue) {
    static_assert(!std::is_const_v<T>, "fill: the elements are const");
    position_ =
        detail::tandem::fill_device(stream_, position_, detail::tandem::recipe_for<T>(distribution),
                                    detail::Erased(out.view()), out.device(), queue);
  }

  detail::tandem::Stream stream_;
  std::uint64_t position_ = 0;
  detail::tandem::Cursor cursor_;
};

/// Writes the saved state, in the form that docs/random.md gives.
INGOT_API std::ostream& operator<<(std::ostream& out, const Tandem& generator);
/// Reads one. Throws an `Error`, and leaves `generator` as it was, if it is damaged or too new.
INGOT_API std::istream& operator>>(std::istream& in, Tandem& generator);

}  // namespace ingot
