#pragma once

// What `Library` needs for Metal code alone.

#include <concepts>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace ingot {

/// How to compile Metal source.
struct MetalOptions {
  /// Each is "NAME" or "NAME=value".
  std::vector<std::string> defines{};
  std::vector<std::string> include_paths{};
  /// On by default, as it is in Metal.
  bool fastmath = true;
  /// The seconds after which compiling the source is given up.
  int time_limit = 120;
};

/// A `[[function_constant(index)]]` that Metal code declares.
struct FunctionConstant {
  std::string name;
  std::uint32_t index = 0;
  std::string type;  ///< As Metal spells it.

  friend bool operator==(const FunctionConstant&, const FunctionConstant&) = default;
};

/// A value for a function constant: `{"tile", 16}`, `{3, true}` or `{"origin", {0.5, 1.5}}`.
struct ConstantValue {
  struct Key {
    std::string name{};  ///< If empty, `index` counts.
    std::int64_t index = 0;

    /// By name.
    Key(const char* text) : name(text) {}
    /// By name.
    Key(std::string text) : name(std::move(text)) {}
    /// By the index in its `[[function_constant(index)]]`.
    template <std::integral I>
    Key(I number) : index(static_cast<std::int64_t>(number)) {}
    friend bool operator==(const Key&, const Key&) = default;
  };
  struct Value {
    std::vector<long double> elements;

    /// One number, or one for each element of a vector.
    template <std::convertible_to<long double>... Numbers>
    Value(Numbers... numbers) : elements{static_cast<long double>(numbers)...} {}
  };

  Key key;
  Value value;
};

}  // namespace ingot
