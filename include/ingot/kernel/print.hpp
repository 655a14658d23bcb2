#pragma once

#include <cstddef>
#include <cstdint>
#include <tuple>
#include <type_traits>
#include <utility>

#include <ingot/detail/kernel/primitives.hpp>

namespace ingot {
namespace detail {

template <class T>
concept TupleLike = requires { std::tuple_size<T>::value; };

/// `T`'s letter in `ingot_print`'s `kinds`.
template <class T>
consteval char print_kind() {
  using D = std::decay_t<T>;
  if constexpr (std::is_same_v<D, bool>) {
    return 'b';
  } else if constexpr (std::is_same_v<D, char>) {
    return 'c';
  } else if constexpr (std::is_enum_v<D>) {
    return std::is_signed_v<std::underlying_type_t<D>> ? 'i' : 'u';
  } else if constexpr (std::is_integral_v<D>) {
    static_assert(sizeof(D) <= 8, "print takes integers of up to 64 bits");
    return std::is_signed_v<D> ? 'i' : 'u';
  } else if constexpr (std::is_same_v<D, const char*> || std::is_same_v<D, char*>) {
    return 's';
  } else if constexpr (std::is_pointer_v<D> || std::is_null_pointer_v<D>) {
    return 'p';
  } else if constexpr (std::is_same_v<D, double>) {
    return 'd';
  } else {
    static_assert(std::is_constructible_v<float, D> && !std::is_same_v<D, long double>,
                  "print takes numbers, bool, characters, pointers, string literals and tuples");
    return 'f';
  }
}

/// Writes `T`'s letters at `out + at`, or only counts them if `out` is null.
template <class T>
consteval void append_kinds(char* out, std::size_t& at) {
  const auto put = [&](char letter) {
    if (out != nullptr) out[at] = letter;
    ++at;
  };
  if constexpr (TupleLike<T>) {
    put('(');
    [&]<std::size_t... I>(std::index_sequence<I...>) consteval {
      (append_kinds<std::remove_cvref_t<std::tuple_element_t<I, T>>>(out, at), ...);
    }(std::make_index_sequence<std::tuple_size_v<T>>{});
    put(')');
  } else {
    put(print_kind<T>());
  }
}

template <class... Ts>
consteval std::size_t write_kinds([[maybe_unused]] char* out) {
  std::size_t at = 0;
  (append_kinds<Ts>(out, at), ...);
  return at;
}

template <class... Ts>
struct PrintKinds {
  char letters[write_kinds<Ts...>(nullptr) + 1]{};
  consteval PrintKinds() { write_kinds<Ts...>(letters); }
};
template <class... Ts>
inline constexpr PrintKinds<Ts...> print_kinds{};

template <class T>
auto print_word(const T& value) {
  if constexpr (constexpr char kind = print_kind<T>(); kind == 's' || kind == 'p') {
    return const_cast<const void*>(static_cast<const volatile void*>(value));
  } else if constexpr (kind == 'f') {
    return static_cast<double>(static_cast<float>(value));
  } else if constexpr (kind == 'd') {
    return value;
  } else {
    return static_cast<std::int64_t>(value);
  }
}

/// A tuple of the variadic arguments that stand for `value`.
template <class T>
auto print_arguments(const T& value) {
  if constexpr (TupleLike<T>) {
    return std::apply(
        [](const auto&... parts) { return std::tuple_cat(detail::print_arguments(parts)...); },
        value);
  } else {
    return std::tuple(detail::print_word(value));
  }
}

template <class... Ts>
void print_message(const char* format, const Ts&... values) {
  std::apply([=](auto... words) { ingot_print(format, print_kinds<Ts...>.letters, words...); },
             std::tuple_cat(detail::print_arguments(values)...));
}

// Not constexpr: the compiler's message about a bad format names one of these.
void the_format_needs_one_pair_of_braces_for_each_argument();
void a_format_takes_only_empty_braces_or_doubled_ones();

/// A literal with `Count` placeholders, checked while the file compiles.
template <std::size_t Count>
struct Format {
  const char* text;

  consteval Format(const char* literal) : text(literal) {
    std::size_t placeholders = 0;
    for (const char* at = literal; *at != '\0'; ++at) {
      if (*at != '{' && *at != '}') continue;
      if (at[0] == '{' && at[1] == '}') {
        ++placeholders;
      } else if (at[1] != at[0]) {
        a_format_takes_only_empty_braces_or_doubled_ones();
      }
      ++at;
    }
    if (placeholders != Count) the_format_needs_one_pair_of_braces_for_each_argument();
  }
};

}  // namespace detail

/// Prints `format` with each `{}` replaced by a value; `{{` and `}}` print one brace. A kernel's
/// messages reach standard output at the next wait, each in one piece. Works on the host too.
template <class... Ts>
void print(detail::Format<sizeof...(Ts)> format, const Ts&... values) {
  detail::print_message(format.text, values...);
}

/// `print`, and a newline in the same message.
template <class... Ts>
void println(detail::Format<sizeof...(Ts)> format, const Ts&... values) {
  detail::print_message(format.text, values..., "\n");
}

/// Prints an empty line.
inline void println() { ingot_print("\n", ""); }

}  // namespace ingot
