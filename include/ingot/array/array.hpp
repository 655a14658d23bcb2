#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <type_traits>
#include <utility>
#include <vector>

#include <ingot/array/storage.hpp>
#include <ingot/array/view.hpp>
#include <ingot/core/bytes.hpp>
#include <ingot/detail/array/rearrange.hpp>
#include <ingot/detail/core/floating_point.hpp>
#include <ingot/launch/convert.hpp>

namespace ingot {
namespace detail {

/// How many extents an argument of a constructor gives.
template <class A>
inline constexpr int extents_in = std::integral<A> ? 1 : 0;
template <std::size_t M>
inline constexpr int extents_in<std::array<Index, M>> = static_cast<int>(M);

template <class... Args>
inline constexpr int rank_of = (extents_in<Args> + ... + 0);

/// An extent, a `Shape` or an option.
template <class A>
concept ArrayArgument = ArrayOption<A> || std::integral<A> || std::same_as<A, Shape<extents_in<A>>>;

/// A number whose conversion to a `T` may round.
template <class U, class T>
concept RoundsTo = std::is_arithmetic_v<U> && std::is_convertible_v<U, T> && !std::same_as<U, T> &&
                   !(std::integral<U> && std::integral<T>);

/// A constructor's arguments, sorted.
template <int N>
struct Request {
  Shape<N> extents{};
  std::size_t filled = 0;
  Placement placement;

  template <class A>
  void add(const A& argument) {
    if constexpr (ArrayOption<A>) {
      placement.set(argument);
    } else if constexpr (std::integral<A>) {
      extents[filled++] = as_extent(argument);
    } else {
      for (const Index extent : argument) add(extent);
    }
  }
};

}  // namespace detail

/// Elements on a device. A shared handle: copies, slices and reshapes name the same memory, which
/// lasts until the last of them is gone and the work that uses it has ended. As with a pointer,
/// `const Array<T>` has writable elements and `Array<const T>` has not. Kernels may capture one.
template <class T, int N = 1>
class Array {
  static_assert(
      moves_as_bytes<std::remove_cv_t<T>>,
      "Array: elements move as bytes, so they cannot own memory or point into themselves. "
      "If this type does neither, specialise ingot::moves_as_bytes for it");

 public:
  using element_type = T;
  using value_type = std::remove_cv_t<T>;
  using iterator = typename View<T, N>::iterator;
  static constexpr int rank = N;

  /// An empty array. At rank 0, which always has one element, a new one.
  Array() {
    if constexpr (N == 0) allocate();
  }

  /// Uninitialised elements. Takes the extents, as integers or a `Shape`, and then any of a
  /// `Storage`, a `Layout` and a `Device`.
  template <detail::ArrayArgument... Args>
    requires(sizeof...(Args) > 0 && detail::rank_of<Args...> == N)
  explicit Array(const Args&... arguments) {
    allocate(arguments...);
  }

  /// The same, for extents in braces.
  template <detail::ArrayOption... Options>
    requires(N > 1)
  explicit Array(const Index (&extents)[N > 1 ? N : 1], Options... options) {
    allocate(std::to_array(extents), options...);
  }

  /// `view` must lie in the memory that `owner` holds.
  Array(const View<T, N>& view, detail::Owner owner) : view_(view), owner_(std::move(owner)) {}

  /// Adds `const`.
  template <class U>
    requires(!std::is_const_v<U> && std::is_same_v<const U, T>)
  Array(const Array<U, N>& other) : view_(other.view_), owner_(other.owner_) {}

  Array(const Array&) = default;
  /// Takes over the handle, and leaves `other` without memory.
  Array(Array&& other) noexcept
      : view_(std::exchange(other.view_, {})), owner_(std::move(other.owner_)) {}
  Array& operator=(const Array&) = default;
  /// Drops this handle, and takes over `other`'s. It copies no elements.
  Array& operator=(Array&& other) noexcept {
    view_ = std::exchange(other.view_, {});
    owner_ = std::move(other.owner_);
    return *this;
  }
  ~Array() = default;

  /// The same elements, without keeping their memory alive.
  [[nodiscard]] View<T, N> view() const { return view_; }
  /// An array can be passed wherever a view of it is expected.
  template <class U>
    requires(std::is_same_v<U, T> || std::is_same_v<U, const T>)
  operator View<U, N>() const {
    return view_;
  }

  /// An array of `view`'s elements that keeps this one's memory alive. `view` must lie in it.
  template <class U, int M>
  [[nodiscard]] Array<U, M> with_view(const View<U, M>& view) const {
    if (!ingot_in_kernel()) detail::check_same_memory(owner_.get(), detail::Erased(view));
    return sharing(view);
  }

  /// The device's address of the first element. Nothing waits for accesses through it.
  [[nodiscard]] T* data() const { return view_.data(); }
  /// The number of elements, which is 1 at rank 0.
  [[nodiscard]] Index size() const { return view_.size(); }
  /// Whether any extent is 0.
  [[nodiscard]] bool empty() const { return view_.empty(); }
  /// The number of indices along `dim`, which is checked.
  [[nodiscard]] Index extent(Index dim) const { return view_.extent(dim); }
  /// How many elements apart neighbours along `dim` lie. It may be 0 or negative.
  [[nodiscard]] Index stride(Index dim) const { return view_.stride(dim); }
  /// The extent of every dimension.
  [[nodiscard]] Shape<N> extents() const { return view_.extents(); }
  /// The stride of every dimension, in elements.
  [[nodiscard]] Shape<N> strides() const { return view_.strides(); }
  /// Whether the elements lie in `layout` order with no gaps.
  [[nodiscard]] bool is_contiguous(Layout layout = Layout::row_major) const {
    return view_.is_contiguous(layout);
  }
  /// The device that holds the elements. For an array without memory, this thread's.
  [[nodiscard]] Device device() const { return detail::device_of(owner_.get()); }
  /// Whether the host can reach the elements too.
  [[nodiscard]] Storage storage() const { return detail::storage_of(owner_.get()); }

  // Elements, as in `View`. On the host they need `Storage::shared`, and wait for the work that
  // uses the array.

  /// Element `index` in row-major order, checked.
  template <detail::Subscript I>
  T& operator[](I index) const {
    return view_[index];
  }
  /// The element at one checked index per dimension.
  template <detail::Subscript... Indices>
    requires(sizeof...(Indices) == N)
  T& operator()(Indices... indices) const {
    return view_(indices...);
  }
  /// The same, with no bounds check.
  template <detail::Subscript... Indices>
    requires(sizeof...(Indices) == N)
  [[nodiscard]] T& unchecked(Indices... indices) const {
    return view_.unchecked(indices...);
  }
  /// The start of a walk through the elements in row-major order.
  [[nodiscard]] iterator begin() const {
    if (!ingot_in_kernel() && !empty()) detail::await_element(data(), !std::is_const_v<T>);
    return view_.begin();
  }
  /// The end of that walk.
  [[nodiscard]] iterator end() const { return view_.end(); }

  /// Indices `first` up to but excluding `last` along the first dimension, in the same memory.
  [[nodiscard]] Array slice(Index first, Index last) const
    requires(N > 0)
  {
    return sharing(view_.slice(first, last));
  }
  /// The same along `dim`.
  [[nodiscard]] Array slice(Index dim, Index first, Index last) const
    requires(N > 0)
  {
    return sharing(view_.slice(dim, first, last));
  }
  /// The same memory under other extents, as integers or a `Shape`. Needs a contiguous array.
  template <class... Dims>
  [[nodiscard]] auto reshape(const Dims&... dims) const {
    return sharing(view_.reshape(dims...));
  }

  // More arrays of the same memory. Only the host can make these.

  /// Every `step`th index from `first` up, or down if `step` is negative, stopping short of `last`.
  [[nodiscard]] Array slice(Index dim, Index first, Index last, Index step) const
    requires(N > 0)
  {
    return sharing(detail::stepped(view_, dim, first, last, step));
  }
  /// Dimension `dim` backwards.
  [[nodiscard]] Array flip(Index dim = 0) const
    requires(N > 0)
  {
    return slice(dim, extent(dim) - 1, -1, -1);
  }
  /// The elements at `index` along `dim`, without that dimension.
  [[nodiscard]] auto select(Index dim, Index index) const
    requires(N > 0)
  {
    return sharing(detail::selected(view_, dim, index));
  }
  /// With a new dimension `dim`, of extent 1.
  [[nodiscard]] auto expand_dims(Index dim) const { return sharing(detail::expanded(view_, dim)); }
  /// Dimension `d` of the result is dimension `axes[d]` of this array.
  [[nodiscard]] Array permute(const Shape<N>& axes) const {
    return sharing(detail::permuted(view_, axes));
  }
  /// The same, with the axes as integers.
  template <std::integral... Dims>
    requires(sizeof...(Dims) == N)
  [[nodiscard]] Array permute(Dims... axes) const {
    return permute(Shape<N>{detail::as_extent(axes)...});
  }
  /// The dimensions in reverse order.
  [[nodiscard]] Array transpose() const {
    Shape<N> axes{};
    Index next = N;
    for (Index& axis : axes) axis = --next;
    return permute(axes);
  }
  /// Repeated to fill `shape`, by NumPy's rules. The elements are `const`, as they share memory.
  template <std::size_t M>
  [[nodiscard]] auto broadcast(const std::array<Index, M>& shape) const {
    constexpr int wider = static_cast<int>(M);
    static_assert(wider >= N, "broadcast: the new shape has fewer dimensions than the array");
    detail::check_broadcast(extents().data(), N, shape.data(), wider);
    return sharing(View<const T, wider>(detail::Vouched{}, data(), shape,
                                        detail::broadcast_strides<wider>(view_)));
  }
  /// The same, with the extents as integers.
  template <std::integral... Dims>
  [[nodiscard]] auto broadcast(Dims... dims) const {
    return broadcast(Shape<sizeof...(Dims)>{detail::as_extent(dims)...});
  }

  /// Queues one kernel that writes `source`, broadcast and converted, as if it were read first.
  /// Defined in <ingot/expression/assign.hpp>.
  template <class Source>
  void assign(const Source& source) const;

  /// Queues a write of `value` to every element.
  void fill(const value_type& value) const
    requires(!std::is_const_v<T>)
  {
    detail::fill_elements(detail::Erased(view_), __builtin_addressof(value));
  }
  /// The same for a number of another type, which is converted as in a kernel.
  template <detail::RoundsTo<value_type> U>
    requires(!std::is_const_v<T>)
  void fill(U value) const {
    fill(detail::converted_by_default<value_type>(value));
  }

  /// Waits, and returns the elements in row-major order.
  [[nodiscard]] std::vector<value_type> to_vector() const {
    if constexpr (std::is_default_constructible_v<value_type> &&
                  !std::is_same_v<value_type, bool>) {
      std::vector<value_type> values(static_cast<std::size_t>(size()));
      detail::copy_to_host(detail::Erased(view_), values.data(), size());
      return values;
    } else {
      const detail::HostBuffer<value_type> buffer(size());
      detail::copy_to_host(detail::Erased(view_), buffer.data(), size());
      return std::vector<value_type>(buffer.data(), buffer.data() + size());
    }
  }

 private:
  template <class U, int M>
  [[nodiscard]] Array<U, M> sharing(const View<U, M>& view) const {
    return {view, owner_};
  }

  template <class, int>
  friend class Array;

  template <class... Args>
  void allocate(const Args&... arguments) {
    detail::Request<N> request;
    (request.add(arguments), ...);
    const detail::Allocated memory =
        detail::allocate(request.extents.data(), N, sizeof(T), alignof(T), request.placement);
    owner_ = detail::Owner(memory.allocation);
    view_ = View<T, N>(detail::Vouched{}, static_cast<T*>(memory.data), request.extents,
                       detail::dense_strides<N>(request.extents, request.placement.layout));
  }

  View<T, N> view_;
  detail::Owner owner_;
};

template <class T, int N>
struct KernelConverter<Array<T, N>> {
  /// A kernel receives a view of the array.
  static View<T, N> convert(const Array<T, N>& array) { return array.view(); }
};

/// `array`, with the promise that nothing writes its memory while the kernel runs.
template <class T, int N>
View<const T, N> read_only(const Array<T, N>& array) {
  return read_only(array.view());
}

}  // namespace ingot
