#pragma once

// Writes the source of one kernel, which follows from its seed alone. Three rules make its result
// the same under every compiler and every order of threads:
// - A thread touches only its own row of an array that is written.
// - Expressions have no effect but to fail, so the order of their operands does not matter.
// - Signed arithmetic is done only on values whose bounds are known.

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <random>
#include <string>
#include <string_view>
#include <vector>

namespace oracle {

struct Text : std::string {
  Text(std::string text) : std::string(std::move(text)) {}
  Text(const char* text) : std::string(text) {}
  Text(std::integral auto number) : std::string(std::to_string(number)) {}
};

/// `pattern` with each of `$0` to `$9` replaced. Braces evaluate the parts in order, as the
/// operands of a `+` would not be.
std::string fill(std::string_view pattern, std::initializer_list<Text> parts);

struct Type {
  int bits;
  char kind;  ///< 'i', 'u' or 'f'.

  [[nodiscard]] std::string name() const { return kind + std::to_string(bits); }
  [[nodiscard]] bool is_real() const { return kind == 'f'; }
  friend bool operator==(Type, Type) = default;
};

/// A number, or one of the structs of source.hpp.
struct Element {
  struct Field {
    std::string selector;
    Type type;
    bool has_address = true;
  };
  std::string name;
  int bytes;
  std::vector<Field> fields;
};

/// A way to reach elements: a variable, a local array, a pointer or a view.
struct Window {
  std::string pattern;  ///< `$0` stands for a slot.
  Element element;
  int slots = 1;
  bool is_writable = true;
  bool checks_slots = false;
};

/// An lvalue.
struct Place {
  std::string text;
  Type type;
  bool is_writable;
  bool has_address;
};

/// An `int` whose magnitude is at most `bound`.
struct Bounded {
  std::string text;
  std::int64_t bound;
};

/// A tagged union or a variant. Its second alternative may be a pointer.
struct Sum {
  std::string name;
  bool is_variant;
  Type first;
  Type second;
  bool points;
};

class Builder {
 public:
  explicit Builder(std::uint64_t seed) : seed_(seed), random_(seed) {}

  /// The function `kernel_<seed>`, which makes the arrays and launches the kernel.
  std::string source();

 private:
  /// What the statement being written may name, and where it may jump.
  struct Scope {
    std::vector<Bounded> counters;
    std::vector<Place> recent;
    std::vector<std::string> labels;
    bool in_loop = false;
    int depth = 0;
  };

  int below(int count) { return static_cast<int>(random_() % static_cast<unsigned>(count)); }
  int between(int least, int most) { return least + below(most - least + 1); }
  bool chance(int percent) { return below(100) < percent; }
  template <class T>
  T any_of(const std::vector<T>& choices) {
    return choices[below(static_cast<int>(choices.size()))];
  }
  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return any_of(std::vector<T>(choices));
  }
  std::string fresh(const char* prefix) { return prefix + std::to_string(names_++); }

  // program.cpp
  void declare_locals();
  std::string digest_of_locals();
  std::string launch(const std::string& body, bool in_groups);

  // memory.cpp
  Element element();
  std::string allocate(const Element& element, int count);
  void add_input();
  void add_plain_array();
  void add_owned_array();
  Window window_on(const std::string& memory, const Element& element, const std::string& row,
                   int rows, int slots, bool planar);
  std::string slot(const Window& window);
  std::string input_index();
  Place place_in(const Window& window);
  Place place(bool to_write);
  Place place_of(Type type);

  // expressions.cpp
  Type type();
  Type integer_type();
  std::string constant(Type type);
  std::string leaf(Type type);
  std::string value(Type type, int depth);
  std::string integer(Type type, int depth);
  std::string quotient(Type type, int depth);
  std::string real(Type type, int depth);
  std::string value_in(const Sum& sum, Type type);
  std::string condition(int depth = 1);
  Bounded bounded(int depth);

  // statements.cpp
  std::string block();
  std::string statement();
  std::string assignment();
  std::string accesses_to_one_address();
  std::string struct_copy();
  std::string sum_update(const Sum& sum);
  std::string exit();
  std::string counted_loop();
  std::string open_loop();
  std::string choice();
  std::string jumps();

  std::uint64_t seed_;
  std::mt19937_64 random_;
  int names_ = 0;
  int statements_left_ = 0;
  int threads_ = 0;
  bool may_fail_ = false;
  std::vector<Type> palette_;

  std::string setup_;   ///< The host's statements before the launch.
  std::string locals_;  ///< Declared first, so that no `goto` passes them.
  std::vector<Window> variables_;
  std::vector<Window> owned_;
  std::vector<Window> inputs_;
  std::vector<Window> pointers_;
  std::vector<Sum> sums_;
  bool has_tally_ = false;
  Scope scope_;
};

/// Elements of an array that is only read. Any `u8` is a valid index.
constexpr int input_size = 320;

Element scalar(Type type);
std::string convert(const std::string& text, Type from, Type to);

}  // namespace oracle
