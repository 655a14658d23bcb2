#pragma once

#include <iosfwd>
#include <type_traits>

#include <ingot/array/array.hpp>

namespace ingot {
namespace detail {

using ElementWriter = void (*)(std::ostream& out, const void* element);

INGOT_API void write_array(std::ostream& out, const Elements& elements, ElementWriter write);

// `Stream` puts off the need for <ostream> until an array is printed.
template <class Stream, class T>
void write_element(Stream& out, const T& value) {
  if constexpr (std::is_same_v<T, bool>) {
    out << (value ? "true" : "false");
  } else if constexpr (std::is_same_v<T, signed char> || std::is_same_v<T, unsigned char>) {
    out << static_cast<int>(value);
  } else if constexpr (requires { out << value; }) {
    out << value;
  } else if constexpr (requires { value.has_value(), *value; }) {
    if (value.has_value()) {
      write_element(out, *value);
    } else {
      out << "none";
    }
  } else if constexpr (requires { value.valueless_by_exception(); }) {
    visit([&](const auto& held) { write_element(out, held); }, value);
  } else if constexpr (std::is_enum_v<T>) {
    out << +static_cast<std::underlying_type_t<T>>(value);
  } else if constexpr (requires { static_cast<float>(value); }) {
    out << static_cast<float>(value);
  } else {
    out << '<' << sizeof(T) << " bytes>";
  }
}

}  // namespace detail

/// Waits, and writes the elements in nested brackets. Of more than 1000, only the edges.
template <class T, int N>
std::ostream& operator<<(std::ostream& out, const Array<T, N>& array) {
  detail::write_array(out, detail::Erased(array.view()), [](std::ostream& to, const void* element) {
    detail::write_element(to, *static_cast<const std::remove_cv_t<T>*>(element));
  });
  return out;
}

}  // namespace ingot
