// Statements. Every loop ends, if only because `fuel` runs out.

#include <utility>

#include "oracle/generator/builder.hpp"

namespace oracle {

std::string Builder::block() {
  const Scope outer = scope_;
  ++scope_.depth;
  std::string text = "{\n" + statement();
  while (statements_left_ > 0 && chance(40)) text += statement();
  scope_ = outer;
  return text + "}";
}

std::string Builder::statement() {
  --statements_left_;
  if (chance(18)) return accesses_to_one_address();
  if (statements_left_ <= 0 || scope_.depth >= 3 || chance(25 + (20 * scope_.depth))) {
    return (chance(scope_.depth == 0 ? 8 : 18) ? exit() : assignment()) + "\n";
  }
  const int kind = below(100);
  if (kind < 35) return fill("if ($0) $1\n", {condition(), block()});
  if (kind < 50) return fill("if ($0) $1 else $2\n", {condition(), block(), block()});
  if (kind < 68) return counted_loop();
  if (kind < 76) return open_loop();
  if (kind < 86) return choice();
  if (kind < 97) return jumps();
  const Scope outer = scope_;
  scope_.labels.clear();
  scope_.in_loop = false;
  const std::string call = fill("[&] $0();\n", {block()});
  scope_ = outer;
  return call;
}

std::string Builder::assignment() {
  if (!sums_.empty() && chance(25)) return sum_update(any_of(sums_));
  if (!pointers_.empty() && chance(20)) {
    const Window pointer = any_of(pointers_);
    // Its pattern is "(*...)".
    return fill("$0 = &$1;", {fill(pointer.pattern, {slot(pointer)}).replace(1, 1, ""),
                              place_of(pointer.element.fields.front().type).text});
  }
  if (has_tally_ && chance(25)) {
    return fill("__atomic_fetch_add(&tally[$0], $1, __ATOMIC_RELAXED);",
                {one_of({"0", "p", "i % 3", "flag ? 1 : 2"}), value({32, 'u'}, 1)});
  }
  if (chance(6)) return fill("flag = $0;", {condition()});
  if (chance(15)) return struct_copy();
  const Place to = place(true);
  switch (below(6)) {
    case 0:
      if (!to.has_address) break;
      if (const Place other = place(true); other.type == to.type && other.has_address) {
        return fill("std::swap($0, $1);", {to.text, other.text});
      }
      break;
    case 1:
    case 2: {
      const bool wraps = to.type.kind != 'i' || to.type.bits < 32;
      std::vector operations =
          wraps ? std::vector{"+", "+", "-", "^"} : std::vector{"^", "^", "|", "&"};
      if (to.type.is_real()) operations = {"+", "-", "*"};
      return fill("$0 $1= $2;", {to.text, any_of(operations), value(to.type, 1)});
    }
    default:
      break;
  }
  return fill("$0 = $1;", {to.text, value(to.type, 2)});
}

/// Loads and stores in any order, under one condition or several.
std::string Builder::accesses_to_one_address() {
  const Place address = place_in(any_of(owned_));
  std::string text;
  for (int count = between(2, 3); count > 0; --count) {
    Place keeper = place_in(any_of(variables_));
    if (keeper.type != address.type) keeper = place_in(any_of(variables_));
    const std::string access =
        address.is_writable && chance(text.empty() ? 25 : 70)
            ? fill("$0 = $1;\n", {address.text, value(address.type, below(2))})
            : fill("$0 = $1;\n", {keeper.text, convert(address.text, address.type, keeper.type)});
    text += chance(15) ? fill("if ($0) $1", {condition(0), access}) : access;
  }
  return chance(80) ? fill("if ($0) {\n$1}\n", {condition(0), text}) : text;
}

/// A whole element, or each of its fields in turn.
std::string Builder::struct_copy() {
  Window to = any_of(chance(60) ? owned_ : variables_);
  if (!to.is_writable) to = any_of(variables_);
  const std::string target = fill(to.pattern, {slot(to)});
  std::vector<Window> sources;
  for (const auto* windows : {&variables_, &owned_, &inputs_}) {
    for (const Window& from : *windows) {
      if (from.element.name == to.element.name && from.pattern != to.pattern)
        sources.push_back(from);
    }
  }
  if (!sources.empty() && chance(60)) {
    const Window from = any_of(sources);
    return fill("$0 = $1;", {target, fill(from.pattern, {slot(from)})});
  }
  std::string text;
  for (const Element::Field& field : to.element.fields) {
    text += fill("$0$1 = $2; ", {target, field.selector, leaf(field.type)});
  }
  return text;
}

std::string Builder::sum_update(const Sum& sum) {
  if (sum.points && chance(40)) {
    return fill(sum.is_variant ? "if (auto* to = std::get_if<1>(&$0)) **to = $1;"
                               : "if ($0.index() == 1) *$0.second = $1;",
                {sum.name, value(sum.second, 1)});
  }
  const int which = chance(60) ? 1 : 0;
  const std::string held = which == 1 && sum.points ? "&" + place_of(sum.second).text
                                                    : value(which == 0 ? sum.first : sum.second, 1);
  return fill(
      sum.is_variant ? "$0 = decltype($0)(std::in_place_index<$1>, $3);" : "$0 = $0.with_$2($3);",
      {sum.name, which, which == 0 ? "first" : "second", held});
}

std::string Builder::exit() {
  if (!scope_.labels.empty() && chance(60)) {
    return fill("if ($0) goto $1;", {condition(), any_of(scope_.labels)});
  }
  if (scope_.in_loop && chance(75)) {
    return fill("if ($0) $1;", {condition(), one_of({"break", "continue"})});
  }
  const std::string rare = fill("$0 && $1", {condition(0), condition(0)});
  if (!may_fail_ || chance(40)) return fill("if ($0) return;", {rare});
  return fill(one_of({"if ($0) throw 1;", "assert(!($0));"}), {rare});
}

std::string Builder::counted_loop() {
  const std::string counter = fresh("k");
  std::string end = std::to_string(one_of({2, 3, 4, 9, 33}));
  if (chance(70)) end = chance(30) ? "p" : fill("int($0 & 7)", {leaf(integer_type())});
  const char* pattern = one_of(
      {"for ($0 $1 = 0; $1 < $2; ++$1) $3\n", "for ($0 $1 = j % 3; $1 <= $2; $1 += 2) $3\n",
       "for ($0 $1 = $2; $1 > 0; --$1) $3\n", "for ($0 $1 = 0, end = $2; $1 != end; ++$1) $3\n"});
  const Scope outer = scope_;
  scope_.in_loop = true;
  scope_.counters.push_back({fill("int($0)", {counter}), 40});
  const std::string loop =
      fill(pattern, {one_of({"int", "int", "u32", "u8", "i16", "Index"}), counter, end, block()});
  scope_ = outer;
  return loop;
}

std::string Builder::open_loop() {
  const bool was_in_loop = std::exchange(scope_.in_loop, true);
  const char* pattern =
      one_of({"while ($0 && --fuel > 0) $1\n", "do $1 while (--fuel > 0 && $0);\n"});
  const std::string loop = fill(pattern, {condition(), block()});
  scope_.in_loop = was_in_loop;
  return loop;
}

std::string Builder::choice() {
  std::string text = fill("switch ($0 % 6) {\n", {chance(20) ? "p" : value(integer_type(), 1)});
  const bool is_table = chance(30);
  const Place to = place_in(any_of(variables_));
  for (int label = below(2); label < 6; label += between(1, is_table ? 1 : 3)) {
    if (!is_table && statements_left_ <= 0) break;
    text += fill("case $0: $1 $2\n",
                 {label, is_table ? fill("$0 = $1;", {to.text, constant(to.type)}) : block(),
                  is_table || chance(70) ? "break;" : ""});
  }
  return text + fill("default: $0\n}\n", {chance(50) ? block() : "break;"});
}

std::string Builder::jumps() {
  const std::string label = fresh("label");
  if (chance(45)) {
    scope_.labels.push_back(label);
    const std::string skipped = fill("$0 $1\n$2:;\n", {block(), block(), label});
    scope_.labels.pop_back();
    return skipped;
  }
  // The last two enter a loop in its middle.
  const char* pattern =
      one_of({"$0: $3\nif ($1 && --fuel > 0) goto $0;\n$4\n",
              "if ($1) goto $0;\n$0_top: $3\n$0: $4\nif (--fuel > 0 && $2) goto $0_top;\n",
              "if ($1) goto $0;\nwhile (--fuel > 0 && $2) {\n$3\n$0: $4\n}\n"});
  return fill(pattern, {label, condition(0), condition(0), block(), block()});
}

}  // namespace oracle
