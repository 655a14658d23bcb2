// Arrays, the views that overlap on them, and the places that a statement reads and writes.

#include "oracle/generator/builder.hpp"

namespace oracle {

Element scalar(Type type) { return {type.name(), type.bits / 8, {{"", type}}}; }

Element Builder::element() {
  if (chance(75)) return scalar(type());
  constexpr Type i16{16, 'i'};
  constexpr Type i32{32, 'i'};
  constexpr Type u8{8, 'u'};
  constexpr Type u32{32, 'u'};
  const std::vector<Element> structs{
      {"Pair", 8, {{".x", i32}, {".y", i32}}},
      {"Colour", 3, {{".r", u8}, {".g", u8}, {".b", u8}}},
      {"Mixed", 16, {{".a", u8}, {".b", {8, 'i'}}, {".c", i16}, {".d", u32}, {".e", {64, 'i'}}}},
      {"Nested", 12, {{".pair.y", i32}, {".halves[0]", i16}, {".halves[1]", i16}}},
      {"Bits", 4, {{".low", u32, false}, {".middle", i32, false}, {".high", u32, false}}}};
  return any_of(structs);
}

std::string Builder::allocate(const Element& element, int count) {
  const std::string name = fresh("m");
  setup_ += fill("  $0* $1 = array<$0>($2, Fill::$3);\n",
                 {element.name, name, count, one_of({"small", "small", "edges", "noise"})});
  return name;
}

void Builder::add_input() {
  const Element held = element();
  const int stride = one_of({1, 1, 1, 2, 3});
  const std::string memory = allocate(held, input_size * stride);
  const std::string name = fresh("in");
  setup_ += fill("  auto $0 = view<const $1>($2, $3, $4);\n",
                 {name, held.name, memory, input_size, stride});
  inputs_.push_back({name + "[$0]", held, input_size, false});
}

/// An element for each thread. The compiler can prove the most about these, and so does the most.
void Builder::add_plain_array() {
  const Element held = scalar(type());
  const std::string memory = allocate(held, threads_);
  for (int count = one_of({1, 1, 2}); count > 0; --count) {
    const std::string name = fresh("v");
    setup_ += fill("  auto $0 = view($1, n, 1);\n", {name, memory});
    owned_.push_back({name + "[i]", held});
  }
}

/// Each thread has one row of it, which every window reaches in a way of its own.
void Builder::add_owned_array() {
  const Element held = element();
  const int slots = one_of({1, 1, 1, 2, 3, 4, 6});
  const bool planar = slots > 1 && chance(40);
  const int rows = threads_ + (threads_ % 7 == 0 ? 1 : 0);
  const char* order =
      chance(75) ? "$0" : one_of({"($1 - 1 - $0)", "(($0 + 5) % $1)", "($0 * 7 % $1)"});
  const std::string memory = allocate(held, rows * slots);
  for (int count = one_of({1, 1, 2, 2, 3}); count > 0; --count) {
    const std::string row = fill(order, {one_of({"i", "i", "j", "u"}), rows});
    owned_.push_back(window_on(memory, held, row, rows, slots, planar));
  }
}

Window Builder::window_on(const std::string& memory, const Element& element, const std::string& row,
                          int rows, int slots, bool planar) {
  const int row_step = planar ? 1 : slots;
  const int slot_step = planar ? rows : 1;
  const std::string index = fill("$0 * $1 + $2 * $3", {row, row_step, "$0", slot_step});
  const int missing = may_fail_ && rows > 3 && chance(30) ? between(1, 3) : 0;
  const std::string name = fresh("v");
  const auto declare = [&](const std::string& value) {
    setup_ += fill("  auto $0 = $1;\n", {name, value});
  };
  const auto flat = [&](const std::string& type, int count) {
    return fill("view(reinterpret_cast<$0*>($1), $2, 1)", {type, memory, count - missing});
  };
  const Type first = element.fields.front().type;
  const int form = below(12);
  if (form < 3) {
    declare(fill("view($0 + $1, $2, $3)",
                 {memory, below(slots) * slot_step, rows - missing, row_step}));
    return {fill("$0[$1]", {name, row}), element};
  }
  if (form == 3) {
    declare(
        fill("view($0 + $1, $2, -$3)", {memory, (rows - 1) * row_step, rows - missing, row_step}));
    return {fill("$0[$1 - $2]", {name, rows - 1, row}), element};
  }
  if (form < 6) {
    declare(
        fill("table($0, $1, $2, $3, $4)", {memory, rows - missing, slots, row_step, slot_step}));
    return {fill("$0($1, $2)", {name, row, "$0"}), element, slots, true, true};
  }
  if (form == 6 && !first.is_real() && !planar) {
    const int bytes = slots * element.bytes;
    declare(flat("u8", rows * bytes));
    return {fill("$0[$1 * $2 + $3]", {name, row, bytes, "$0"}), scalar({8, 'u'}), bytes};
  }
  if (form == 7 && !first.is_real() && element.fields.size() == 1) {
    const Element twin = scalar({first.bits, first.kind == 'i' ? 'u' : 'i'});
    declare(flat(twin.name, rows * slots));
    return {fill("$0[$1]", {name, index}), twin, slots};
  }
  if (form == 8) {
    const auto [holder, pointer] = one_of<std::pair<const char*, const char*>>(
        {{"$1", "$0"},
         {"$1", "$0"},
         {"Either<i64, $0*>::with_second($1)", "$0.second"},
         {"std::variant<i64, $0*>($1)", "std::get<1>($0)"}});
    declare(fill(holder, {element.name, memory}));
    return {fill("$0[$1]", {fill(pointer, {name}), index}), element, slots};
  }
  const bool is_writable = owned_.empty() || chance(70);
  declare(fill("view<$0$1>($2 + $3, $4, 1)", {is_writable ? "" : "const ", element.name, memory,
                                              missing, rows * slots - missing}));
  return {fill("$0[$1 - $2]", {name, index, missing}), element, slots, is_writable};
}

std::string Builder::slot(const Window& window) {
  if (window.slots == input_size) return input_index();
  if (window.slots == 1 || chance(50)) return std::to_string(below(window.slots));
  const std::string number = bounded(below(2)).text;
  if (window.checks_slots && may_fail_ && chance(25)) {
    return fill("(u32($0) % $1)", {number, window.slots + 1});
  }
  return fill(one_of({"(u32($0) % $1)", "std::clamp($0, 0, $1 - 1)", "std::abs($0 % $1)"}),
              {number, window.slots});
}

/// Many of these advance with the thread, but wrap round or stop somewhere inside a vector.
std::string Builder::input_index() {
  if (may_fail_ && chance(30)) {
    return fill(one_of({"j - $0", "u - $0", "i * 4 + $0", "i8(j + 100) + $0"}), {between(1, 4)});
  }
  if (chance(35)) return one_of({"i", "j", "u", "p"});
  if (chance(30)) {
    return fill(one_of({"u8($0)", "std::abs($0 % 300)", "std::clamp($0, 0, 299)"}),
                {bounded(1).text});
  }
  return fill(one_of({"i + $0", "300 - j + $0", "u8(j + 240 + $0)", "i8(j + 110 + $0) + 128",
                      "u8(u * $0)", "j / $0", "(u + 4294967280U) % 256", "std::max(j - $0, 0)",
                      "i ^ $0", "u8($0 - j)", "(i + p) & 31"}),
              {between(1, 9)});
}

Place Builder::place_in(const Window& window) {
  const Element::Field field = any_of(window.element.fields);
  const std::string text = fill(window.pattern, {slot(window)}) + field.selector;
  // A bit-field is promoted to int.
  if (!field.has_address) return {text, {32, 'i'}, window.is_writable, false};
  return {text, field.type, window.is_writable, true};
}

/// Often one that was used just before, since most faults need two accesses to one address.
Place Builder::place(bool to_write) {
  while (true) {
    const int source = below(100);
    const bool again = source < 25 && !scope_.recent.empty();
    const auto windows = [&]() -> const std::vector<Window>& {
      if (source < 55) return variables_;
      if (source < 65 && !pointers_.empty()) return pointers_;
      return source < 85 || inputs_.empty() ? owned_ : inputs_;
    };
    const Place found = again ? any_of(scope_.recent) : place_in(any_of(windows()));
    if (to_write && !found.is_writable) continue;
    if (!again && source >= 55 && found.text.size() < 80) scope_.recent.push_back(found);
    return found;
  }
}

/// One whose address may be kept. Each type of the palette has a variable.
Place Builder::place_of(Type type) {
  while (true) {
    const Place found = place_in(any_of(chance(65) ? owned_ : variables_));
    if (found.type == type && found.is_writable && found.has_address) return found;
  }
}

}  // namespace oracle
