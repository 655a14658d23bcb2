#pragma once

// Operations that move a tile's elements. They cost nothing where every thread already holds what
// it needs, and otherwise go through threadgroup memory.

#include <ingot/tile/tile.hpp>

namespace ingot::tile {
namespace impl {

/// A tile in scratch memory. Long rows are padded, so that reading down them spreads over the
/// banks.
template <class T, Outline outline>
class Parked {
 public:
  static constexpr unsigned room =
      outline.size() + (outline.column_bits() < 5 ? 0 : 4U << outline.row_bits());

  explicit Parked(T* memory = scratch<T>(room)) : memory_(memory) {}

  /// The element `first | rest`, of which `rest` is best a constant.
  [[nodiscard]] T& at(unsigned first, unsigned rest) const {
    return (memory_ + offset(first))[offset(rest)];
  }

  /// The caller syncs before and after.
  template <class X>
  void write(const X& x) const {
    const Spread& spread = X::spread();
    if (!spread.owns()) return;
    X::for_each_slot([&](unsigned slot) {
      at(spread.first(), spread.of_slot(slot)) = static_cast<T>(x.slot(slot));
    });
  }

  /// The tile whose element `n` is element `source(n)` of this one.
  template <class Result, class Source>
  [[nodiscard]] Result read(const Source& source) const {
    const Spread& spread = Result::spread();
    return generate<Result>(
        [&](unsigned slot) { return at(source(spread.first()), source(spread.of_slot(slot))); });
  }
  template <class Result>
  [[nodiscard]] Result read() const {
    return read<Result>([](unsigned number) { return number; });
  }

 private:
  static unsigned offset(unsigned number) {
    constexpr int column_bits = outline.column_bits();
    return column_bits < 5 ? number : number + (4 * (number >> column_bits));
  }

  T* memory_;
};

/// For each bit of a result's element number, the bit that it is of the source's, if any.
struct Sources {
  static constexpr int none = -1;
  int of[most_bits]{};

  /// Axis `i` of `to` runs along axis `axes[i]` of `from`, or repeats it if that has extent 1.
  static constexpr Sources along(const Outline& from, const Outline& to,
                                 const std::array<int, most_rank>& axes = {0, 1, 2, 3}) {
    Sources sources;
    for (int axis = 0; axis < most_rank; ++axis) {
      const int source = axes[static_cast<std::size_t>(axis)];
      for (int bit = 0; bit < to.bits_of(axis); ++bit) {
        sources.of[to.first_bit_of(axis) + bit] =
            from.extents[source] == 1 ? none : from.first_bit_of(source) + bit;
      }
    }
    return sources;
  }

  static constexpr Sources same() {
    Sources sources;
    for (int bit = 0; bit < most_bits; ++bit) sources.of[bit] = bit;
    return sources;
  }
};

/// If `local`, each of the result's slots is a slot of the source. If not, `source` maps numbers.
struct Move {
  bool local = true;
  BitMap source;

  constexpr Move() = default;
  constexpr Move(const Holders& from, const Holders& to, const Sources& sources) {
    for (int bit = 0; bit < to.bits; ++bit) {
      local &= sources.of[bit] == Sources::none || from.of[sources.of[bit]] == to.of[bit];
    }
    for (int bit = 0; bit < to.bits; ++bit) {
      if (sources.of[bit] == Sources::none) continue;
      if (!local) {
        source.send(bit, sources.of[bit]);
      } else if (to.of[bit] == Holders::in_slot) {
        source.send(to.slot_bit(bit), from.slot_bit(sources.of[bit]));
      }
    }
  }
};

template <Outline from, Outline to, Sources sources>
inline constexpr auto moves = for_every_crew([](Crew crew) {
  return Move(holders_of(from.row_bits(), from.column_bits(), crew),
              holders_of(to.row_bits(), to.column_bits(), crew), sources);
});

template <Outline to, Sources sources, AnyTile X>
TileOf<Element<X>, to> rearranged(const X& x) {
  using Result = TileOf<Element<X>, to>;
  const Move& move = *(moves<X::outline, to, sources>.data() + crew_index<0>());
  if (move.local) return generate<Result>([&](unsigned slot) { return x.slot(move.source(slot)); });
  const Parked<Element<X>, X::outline> parked;
  sync();
  parked.write(x);
  sync();
  return parked.template read<Result>(move.source);
}

/// What has the same element in every slot.
template <class T>
struct Uniform {
  T value;

  [[nodiscard]] T slot(unsigned /*index*/) const { return value; }
};

/// Something whose `slot(i)` is that of `x` broadcast to `to`.
template <Outline to, Operand X>
decltype(auto) stretched(const X& x) {
  constexpr Outline from = outline_of<X>;
  static_assert(
      from.broadcasts_to(to),
      "these shapes do not broadcast: from the last axis back, extents must be equal or 1");
  if constexpr (!is_tile<X>) {
    return Uniform<X>{x};
  } else if constexpr (from.size() == 1 || !from.broadcasts_to(to)) {
    return Uniform<Element<X>>{x.slot(0)};
  } else if constexpr (from.size() == to.size()) {
    return x;
  } else {
    return rearranged<to, Sources::along(from, to)>(x);
  }
}

template <std::array<int, most_rank> axes, AnyTile X>
auto permuted(const X& x) {
  constexpr Outline from = X::outline;
  constexpr Outline to{
      from.rank,
      {from.extents[axes[0]], from.extents[axes[1]], from.extents[axes[2]], from.extents[axes[3]]}};
  return rearranged<to, Sources::along(from, to, axes)>(x);
}

}  // namespace impl

/// The same elements in row-major order under other extents.
template <Index... dims, impl::AnyTile X>
Tile<impl::Element<X>, dims...> reshape(const X& x) {
  constexpr impl::Outline to = impl::outline_from<dims...>;
  static_assert(to.size() == X::size(), "reshape: the number of elements must stay the same");
  if constexpr (to.size() == X::size()) {
    return impl::rearranged<to, impl::Sources::same()>(x);
  } else {
    return {};
  }
}

/// `x`, a tile or a number, repeated along the axes where it has extent 1.
template <Index... dims, impl::Operand X>
Tile<impl::Element<X>, dims...> broadcast_to(const X& x) {
  const auto& source = impl::stretched<impl::outline_from<dims...>>(x);
  return impl::generate<Tile<impl::Element<X>, dims...>>(
      [&](unsigned slot) { return source.slot(slot); });
}

/// `x` with its last two axes swapped.
template <impl::AnyTile X>
auto transpose(const X& x) {
  static_assert(X::rank >= 2, "transpose needs two dimensions: use reshape to make a column");
  return impl::permuted<{0, 1, 3, 2}>(x);
}

/// The tile whose axis `i` is axis `axes[i]` of `x`.
template <int... axes, impl::AnyTile X>
auto permute(const X& x) {
  constexpr bool valid = sizeof...(axes) == X::rank && ((axes >= 0 && axes < X::rank) && ...) &&
                         ((1U << (axes & 3)) | ... | 0U) == (1U << X::rank) - 1;
  static_assert(valid, "permute: name each of the tile's axes once");
  constexpr auto padded = [] {
    std::array<int, impl::most_rank> all{0, 1, 2, 3};
    auto next = static_cast<std::size_t>(impl::most_rank - X::rank);
    if (valid) ((all[next++] = X::outline.padded(axes)), ...);
    return all;
  }();
  return impl::permuted<padded>(x);
}

}  // namespace ingot::tile
