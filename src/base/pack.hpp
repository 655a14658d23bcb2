#pragma once

// Turns structs into bytes and back, for a reader that is built from the same source.

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace ingot::inline base {

/// `Rules::apply(io, value)` hands a struct's members to `io`. These rules ask the struct itself.
struct OwnRules {
  template <class T>
  static auto apply(auto& io, T& value) -> decltype(T::list(io, value)) {
    T::list(io, value);
  }
};

namespace packing {

template <class T>
concept Optional = requires(T optional) { optional.has_value(); };

template <class T>
concept Shared = requires(T pointer) { pointer.use_count(); };

template <class T>
concept Plain = std::has_unique_object_representations_v<T> && !std::is_pointer_v<T>;

template <class T>
concept Sequence = requires(T sequence) { sequence.resize(0); };

template <class Rules>
struct Writer {
  std::string bytes;

  void operator()(const auto&... values) { (put(values), ...); }

  template <class T>
  void put(const T& value) {
    if constexpr (Plain<T>) {
      bytes.append(reinterpret_cast<const char*>(&value), sizeof(T));
    } else if constexpr (std::is_same_v<T, std::string>) {
      put(value.size());
      bytes += value;
    } else if constexpr (Sequence<T>) {
      put(value.size());
      for (const auto& element : value) put(element);
    } else if constexpr (Optional<T> || Shared<T>) {
      put(static_cast<bool>(value));
      if (value) put(*value);
    } else {
      Rules::apply(*this, value);
    }
  }
};

template <class Rules>
struct Reader {
  std::string_view bytes;

  void operator()(auto&... values) { (get(values), ...); }

  void take(void* into, std::size_t size) {
    bytes.remove_prefix(bytes.copy(static_cast<char*>(into), size));
  }

  template <class T>
  T next() {
    T value{};
    get(value);
    return value;
  }

  template <class T>
  void get(T& value) {
    if constexpr (Plain<T>) {
      take(&value, sizeof(T));
    } else if constexpr (std::is_same_v<T, std::string>) {
      value.resize(next<std::size_t>());
      take(value.data(), value.size());
    } else if constexpr (Sequence<T>) {
      value.resize(next<std::size_t>());
      for (auto& element : value) get(element);
    } else if constexpr (Optional<T>) {
      if (next<bool>()) get(value.emplace());
    } else if constexpr (Shared<T>) {
      using Element = std::remove_const_t<typename T::element_type>;
      if (next<bool>()) value = std::make_shared<Element>(next<Element>());
    } else {
      Rules::apply(*this, value);
    }
  }
};

}  // namespace packing

template <class Rules = OwnRules>
std::string pack(const auto& value) {
  packing::Writer<Rules> writer;
  writer(value);
  return std::move(writer.bytes);
}

template <class T, class Rules = OwnRules>
T unpack(std::string_view bytes) {
  return packing::Reader<Rules>{bytes}.template next<T>();
}

}  // namespace ingot::inline base
