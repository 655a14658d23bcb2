#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <string>
#include <type_traits>

#include <ingot/array/array.hpp>
#include <ingot/array/copy.hpp>
#include <ingot/mpi/communicator.hpp>

namespace ingot::mpi {

template <int N>
struct GridOptions {
  /// How many ranks lie along each dimension. Where it is 0, the grid chooses.
  Shape<N> ranks{};
  /// Whether each dimension wraps around.
  std::array<bool, N> periodic{};
};

/// An `N`-dimensional box of cells, cut into one block for each rank, in row-major order. A rank
/// keeps its block in an ordinary array, with a halo of equal width on both sides of a dimension.
/// Further dimensions of that array, such as a vector's components, are not cut.
template <int N>
class Grid {
  static_assert(N > 0, "Grid: there must be a dimension to cut");

 public:
  /// All of `ranks` call this together, with the same arguments.
  Grid(const Communicator& ranks, const Shape<N>& cells, const GridOptions<N>& options = {})
      : group_(ranks.native_handle()),
        cells_(cells),
        blocks_(arrange(options.ranks, ranks.size())),
        periodic_(options.periodic) {
    for (const Index extent : cells) {
      if (extent < 0) throw Error("a Grid cannot have the extent " + std::to_string(extent));
    }
  }

  /// How many ranks lie along each dimension.
  [[nodiscard]] Shape<N> ranks() const { return blocks_; }
  /// Where this rank's block starts in the whole box.
  [[nodiscard]] Shape<N> first() const { return corner(group_.rank(), 0); }
  /// The block's extents, with a halo of this width on every side. Blocks differ by a cell at most.
  [[nodiscard]] Shape<N> extents(Index halo = 0) const {
    const Shape<N> start = first();
    Shape<N> extents = corner(group_.rank(), 1);
    for (int d = 0; d < N; ++d) extents[d] += (2 * halo) - start[d];
    return extents;
  }

  /// The rank `steps` blocks along `dim`, or `nobody` past an edge that does not wrap.
  [[nodiscard]] int neighbour(Index dim, Index steps) const {
    if (dim < 0 || dim >= N) detail::refuse_dimension(dim, N);
    Shape<N> place = place_of(group_.rank());
    place[dim] += steps;
    if (periodic_[dim]) place[dim] = ((place[dim] % blocks_[dim]) + blocks_[dim]) % blocks_[dim];
    if (place[dim] < 0 || place[dim] >= blocks_[dim]) return nobody;
    Index rank = 0;
    for (int d = 0; d < N; ++d) rank = (rank * blocks_[d]) + place[d];
    return static_cast<int>(rank);
  }

  /// `block` without its halo.
  template <class T, int M>
  [[nodiscard]] Array<T, M> interior(Array<T, M> block) const {
    const Shape<N> halo = halo_of(block);
    for (int d = 0; d < N; ++d) block = block.slice(d, halo[d], block.extent(d) - halo[d]);
    return block;
  }

  /// Fills the halo, corners included, from the neighbours' blocks. At an edge that does not wrap
  /// it keeps its values. All ranks call this together.
  template <class T, int M>
  void exchange_halos(const Array<T, M>& block) const {
    static_assert(!std::is_const_v<T>, "exchange_halos: the elements are const");
    const Shape<N> halo = halo_of(block);
    for (int d = 0; d < N; ++d) check_width(d, halo[d]);
    // A layer spans the halos that are already filled, which carries the corners across.
    for (int d = 0; d < N; ++d) {
      if (halo[d] > 0 && exchanges(d)) exchange_along(block, d, halo[d]);
    }
  }

  /// The whole box on `root`, and an empty array elsewhere. All ranks call this together.
  template <class T, int M>
  [[nodiscard]] auto gather(const Array<T, M>& block, int root = 0) const {
    using Whole = Array<std::remove_cv_t<T>, M>;
    group_.check_rank("gather on", root);
    const Array<T, M> own = interior(block);
    if (group_.rank() != root) {
      group_.send(own, root, gather_tag);
      return Whole();
    }
    Shape<M> extents = block.extents();
    std::copy(cells_.begin(), cells_.end(), extents.begin());
    Whole whole(extents, block.device(), block.storage());
    for (int rank = 0; rank < group_.size(); ++rank) {
      Whole part = whole;
      for (int d = 0; d < N; ++d) part = part.slice(d, corner(rank, 0)[d], corner(rank, 1)[d]);
      if (rank == root) {
        ingot::copy(own, part);
      } else {
        group_.receive(part, rank, gather_tag);
      }
    }
    return whole;
  }

 private:
  // With one or two ranks around a ring, both neighbours are the same rank.
  static constexpr int downward_tag = 0;
  static constexpr int upward_tag = 1;
  static constexpr int gather_tag = 2;

  static Shape<N> arrange(const Shape<N>& wanted, int size) {
    Index left = size;
    bool fits = true;
    bool chooses = false;
    std::string text;
    for (const Index count : wanted) {
      text += (text.empty() ? "" : " x ") + std::to_string(count);
      chooses |= count == 0;
      fits &= count == 0 || (count > 0 && left % count == 0);
      if (fits && count > 0) left /= count;
    }
    if (!fits || (left != 1 && !chooses)) {
      throw Error("cannot arrange " + std::to_string(size) + " ranks as " + text +
                  ". Give 0 for the dimensions that the grid should choose.");
    }
    std::array<int, N> counts{};
    std::copy(wanted.begin(), wanted.end(), counts.begin());
    MPI_Dims_create(size, N, counts.data());
    Shape<N> blocks{};
    std::copy(counts.begin(), counts.end(), blocks.begin());
    return blocks;
  }

  [[nodiscard]] Shape<N> place_of(Index rank) const {
    Shape<N> place{};
    for (int d = N - 1; d >= 0; --d) {
      place[d] = rank % blocks_[d];
      rank /= blocks_[d];
    }
    return place;
  }

  /// Where a rank's block starts, for `side` 0, or ends, for 1.
  [[nodiscard]] Shape<N> corner(int rank, Index side) const {
    Shape<N> cell = place_of(rank);
    for (int d = 0; d < N; ++d) {
      const Index before = cell[d] + side;
      cell[d] = (before * (cells_[d] / blocks_[d])) + std::min(before, cells_[d] % blocks_[d]);
    }
    return cell;
  }

  template <class T, int M>
  [[nodiscard]] Shape<N> halo_of(const Array<T, M>& block) const {
    static_assert(M >= N, "Grid: the array has fewer dimensions than the grid");
    Shape<N> halo = extents();
    for (int d = 0; d < N; ++d) {
      const Index extra = block.extent(d) - halo[d];
      if (extra < 0 || extra % 2 != 0) {
        throw Error("this array is not the rank's block with a halo: along dimension " +
                    std::to_string(d) + " it has " + std::to_string(block.extent(d)) +
                    " cells, and the block " + std::to_string(halo[d]) +
                    ". Make it with the grid's extents(halo).");
      }
      halo[d] = extra / 2;
    }
    return halo;
  }

  [[nodiscard]] bool exchanges(int dim) const { return blocks_[dim] > 1 || periodic_[dim]; }

  /// Against the thinnest block, so that all ranks refuse together.
  void check_width(int dim, Index halo) const {
    const Index thinnest = cells_[dim] / blocks_[dim];
    if (halo <= thinnest || !exchanges(dim)) return;
    throw Error("cannot exchange a halo of " + std::to_string(halo) + " cells along dimension " +
                std::to_string(dim) + ", where a block has only " + std::to_string(thinnest) +
                ". Put fewer ranks along it, with GridOptions::ranks.");
  }

  template <class T, int M>
  void exchange_along(const Array<T, M>& block, int dim, Index halo) const {
    const auto leg = [&](Index first, detail::Handling handling, int peer, int tag) {
      const Array<T, M> layer = block.slice(dim, first, peer == nobody ? first : first + halo);
      return Communicator::Leg<T, M>{{layer, handling}, peer, tag};
    };
    const int below = neighbour(dim, -1);
    const int above = neighbour(dim, 1);
    const Index end = block.extent(dim);
    group_.exchange(std::array{leg(halo, {.reads = true}, below, downward_tag),
                               leg(end - (2 * halo), {.reads = true}, above, upward_tag)},
                    std::array{leg(end - halo, {.writes = true}, above, downward_tag),
                               leg(0, {.writes = true}, below, upward_tag)});
  }

  Communicator group_;
  Shape<N> cells_;
  Shape<N> blocks_;
  std::array<bool, N> periodic_;
};

}  // namespace ingot::mpi
