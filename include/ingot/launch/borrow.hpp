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
    struct Elements {
      decltype(dense.data()) first;
      std::size_t count;

      [[nodiscard]] auto data() const { return first; }
      [[nodiscard]] std::size_t size() const { return count; }
    } elements{dense.data(), 0};
    if (dense.innerSize() == 0 || dense.outerSize() == 0) return elements;
    elements.count = 1;
    for (const auto reach : {(dense.innerSize() - 1) * dense.innerStride(),
                             (dense.outerSize() - 1) * dense.outerStride()}) {
      if (reach < 0) elements.first += reach;
      elements.count += static_cast<std::size_t>(reach < 0 ? -reach : reach);
    }
    return elements;
  }
};

}  // namespace ingot
