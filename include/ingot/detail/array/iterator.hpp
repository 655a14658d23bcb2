#pragma once

#include <array>  // Declares the iterators' tags, and costs less than <iterator>.
#include <compare>

#include <ingot/core/index.hpp>

namespace ingot::detail {

/// Walks a view in row-major order. Dereferencing is checked like `view[i]`.
template <class V>
class FlatIterator {
 public:
  using iterator_category = std::random_access_iterator_tag;
  using value_type = typename V::value_type;
  using difference_type = Index;
  using pointer = typename V::element_type*;
  using reference = typename V::element_type&;

  FlatIterator() = default;
  FlatIterator(const V& view, Index position) : view_(view), position_(position) {}

  reference operator*() const { return view_[position_]; }
  pointer operator->() const { return &view_[position_]; }
  reference operator[](Index offset) const { return view_[position_ + offset]; }

  FlatIterator& operator+=(Index offset) {
    position_ += offset;
    return *this;
  }
  FlatIterator& operator-=(Index offset) { return *this += -offset; }
  FlatIterator& operator++() { return *this += 1; }
  FlatIterator& operator--() { return *this -= 1; }
  FlatIterator operator++(int) { return {view_, position_++}; }
  FlatIterator operator--(int) { return {view_, position_--}; }

  friend FlatIterator operator+(FlatIterator it, Index offset) { return it += offset; }
  friend FlatIterator operator+(Index offset, FlatIterator it) { return it += offset; }
  friend FlatIterator operator-(FlatIterator it, Index offset) { return it -= offset; }
  friend Index operator-(const FlatIterator& a, const FlatIterator& b) {
    return a.position_ - b.position_;
  }
  friend bool operator==(const FlatIterator& a, const FlatIterator& b) {
    return a.position_ == b.position_;
  }
  friend std::strong_ordering operator<=>(const FlatIterator& a, const FlatIterator& b) {
    return a.position_ <=> b.position_;
  }

 private:
  V view_;
  Index position_ = 0;
};

}  // namespace ingot::detail
