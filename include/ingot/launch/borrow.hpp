#pragma once

#include <cstddef>
#include <tuple>

namespace ingot {

/// Lets kernels borrow a type that holds bare pointers. Specialise it with a static `of(const T&)`
/// that returns a `std::span` of the memory that they lead into, or a `std::tuple` of spans.
template <class T>
struct BorrowedMemory {};

namespace detail {

struct Stretch {
  const void* data;
  std::size_t bytes;
};

template <class T>
concept DenseLikeEigen = requires(const T& dense) {
  dense.data();
  dense.innerSize();
  dense.outerSize();
  dense.innerStride();
  dense.outerStride();
};

template <class T>
concept SparseLikeEigen = requires(const T& sparse) {
  sparse.valuePtr();
  sparse.innerNonZeroPtr();
  typename T::InnerIterator;
};

/// In place of a `std::span`, which is slow to compile.
template <class T>
struct Run {
  const T* first;
  std::ptrdiff_t count;

  [[nodiscard]] const T* data() const { return first; }
  [[nodiscard]] std::size_t size() const { return static_cast<std::size_t>(count); }
};
template <class T>
Run(const T*, std::ptrdiff_t) -> Run<T>;

/// The plugin instantiates this for each type with bare pointers that a kernel can reach.
template <class T>
struct Lister {};

/// `find` gives the memory that `pointer`, a member of `object`, leads into; or none.
template <class T>
  requires requires(const T& object) { BorrowedMemory<T>::of(object); }
struct Lister<T> {
  static Stretch find(const void* object, const void* pointer) {
    Stretch found{};
    const auto offer = [&](const auto& span) {
      const std::size_t bytes = span.size() * sizeof(*span.data());
      const auto offset =
          reinterpret_cast<std::size_t>(pointer) - reinterpret_cast<std::size_t>(span.data());
      if (offset < bytes || (offset == bytes && found.data == nullptr))
        found = {span.data(), bytes};
    };
    const auto& memory = BorrowedMemory<T>::of(*static_cast<const T*>(object));
    if constexpr (requires { memory.data(); }) {
      offer(memory);
    } else {
      std::apply([&](const auto&... spans) { (offer(spans), ...); }, memory);
    }
    return found;
  }
};

}  // namespace detail

template <detail::DenseLikeEigen T>
struct BorrowedMemory<T> {
  /// From the lowest element to the highest.
  static auto of(const T& dense) {
    detail::Run elements{dense.data(), 0};
    if (dense.innerSize() == 0 || dense.outerSize() == 0) return elements;
    elements.count = 1;
    for (const auto reach : {(dense.innerSize() - 1) * dense.innerStride(),
                             (dense.outerSize() - 1) * dense.outerStride()}) {
      if (reach < 0) elements.first += reach;
      elements.count += reach < 0 ? -reach : reach;
    }
    return elements;
  }
};

template <detail::SparseLikeEigen T>
struct BorrowedMemory<T> {
  /// The values and their indices.
  static auto of(const T& sparse) {
    const auto* starts = sparse.outerIndexPtr();
    const std::ptrdiff_t stored =
        starts == nullptr ? sparse.nonZeros() : starts[sparse.outerSize()];
    return std::tuple(detail::Run{sparse.valuePtr(), stored},
                      detail::Run{sparse.innerIndexPtr(), stored},
                      detail::Run{starts, sparse.outerSize() + 1},
                      detail::Run{sparse.innerNonZeroPtr(), sparse.outerSize()});
  }
};

}  // namespace ingot
