#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <vector>

#include <ingot/array/copy.hpp>
#include <ingot/detail/core/floating_point.hpp>
#include <ingot/launch/convert.hpp>
#include <ingot/random/distributions.hpp>
#include <ingot/runtime/device.hpp>

namespace ingot {

/// A column of an alias table. Of its capacity, `cut` belongs to its own index and the rest to
/// `alias`.
struct alignas(16) ChoiceColumn {
  std::uint64_t cut;
  std::uint32_t alias;
};

namespace detail::tandem {

inline std::uint32_t choose(const ChoiceColumn* columns, Index size, std::uint64_t capacity,
                            std::uint64_t draw) {
  const auto count = static_cast<std::uint64_t>(size);
  const auto index = static_cast<std::uint32_t>(high_product(draw, count));
  const ChoiceColumn column = columns[index];
  return high_product(draw * count, capacity) < column.cut ? index : column.alias;
}

}  // namespace detail::tandem

/// A `ChoiceTable` as kernels see it. It is valid while the table lives.
struct ChoiceView {
  View<const ChoiceColumn> columns;
  std::uint64_t capacity = 0;

  /// The index that 64 random bits choose.
  [[nodiscard]] std::uint32_t choose(std::uint64_t draw) const {
    return detail::tandem::choose(&columns.unchecked(0), columns.size(), capacity, draw);
  }
};

/// Indices with probabilities in proportion to their weights. A shared handle that any thread may
/// use. A kernel that takes one as an argument receives a `ChoiceView`.
class INGOT_API ChoiceTable {
 public:
  /// Throws an `Error` unless the weights are finite, not negative and not all zero.
  explicit ChoiceTable(std::initializer_list<double> weights)
      : ChoiceTable(weights.begin(), weights.size()) {}
  /// The same from a vector.
  explicit ChoiceTable(const std::vector<double>& weights);
  /// The same from any host range of numbers.
  template <detail::HostRange R>
  explicit ChoiceTable(const R& weights) : ChoiceTable(as_doubles(weights)) {}

  /// Another handle to the same table.
  ChoiceTable(const ChoiceTable& other) noexcept;
  /// Drops this handle, and becomes one to `other`'s table.
  ChoiceTable& operator=(const ChoiceTable& other) noexcept;
  ~ChoiceTable();

  /// The number of weights. Draws are below it.
  [[nodiscard]] Index size() const { return host_view().columns.size(); }
  /// The table in the host's memory, which kernels cannot use.
  [[nodiscard]] const ChoiceView& host_view() const;
  /// The table on a device. The first call copies it there, where it stays.
  [[nodiscard]] ChoiceView view(Device where = device()) const;

 private:
  struct Shared;

  ChoiceTable(const double* weights, std::size_t count);

  template <class R, class Double = double>
  static std::vector<Double> as_doubles(const R& weights) {
    const detail::DefaultFloatingPoint environment;
    std::vector<Double> converted(std::begin(weights), std::end(weights));
    detail::DefaultFloatingPoint::hold(converted);
    return converted;
  }

  Shared* shared_;
};

template <>
struct KernelConverter<ChoiceTable> {
  /// A kernel receives the table's copy on this thread's device.
  static ChoiceView convert(const ChoiceTable& table) { return table.view(); }
};

}  // namespace ingot
