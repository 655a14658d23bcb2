// A kernel as a whole: its variables, its launch, and the store that makes its variables visible.

#include <cctype>

#include "oracle/generator/builder.hpp"

namespace oracle {
namespace {

/// Turns `int(x)` into `(int)(x)`, since GCC can take `(int(v[i]) / 2)` for a declaration.
std::string with_c_casts(std::string text) {
  for (const std::string type :
       {"int", "i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "f32", "f64"}) {
    for (auto at = text.find(type + "("); at != std::string::npos;
         at = text.find(type + "(", at + 1)) {
      if (std::isalpha(text[at - 1]) == 0) text.replace(at, type.size(), "(" + type + ")");
    }
  }
  return text;
}

}  // namespace

std::string fill(std::string_view pattern, std::initializer_list<Text> parts) {
  std::string text;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] == '$') {
      text += parts.begin()[pattern[++at] - '0'];
    } else {
      text += pattern[at];
    }
  }
  return text;
}

void Builder::declare_locals() {
  for (const Type held : palette_) {
    const std::string name = fresh("x");
    const std::string start =
        chance(50) ? constant(held)
                   : fill("$0($1)", {held.name(), one_of({"j", "j * 37 - 90", "p"})});
    locals_ += fill("$0 $1 = $2;\n", {held.name(), name, start});
    variables_.push_back({name, scalar(held)});
  }
  if (chance(35)) {
    const Element held = chance(50) ? owned_.front().element : element();
    const std::string name = fresh("a");
    const int slots = held.fields.size() > 1 ? between(1, 2) : between(2, 5);
    locals_ += fill("$0 $1[$2] = {};\n", {held.name, name, slots});
    variables_.push_back({name + "[$0]", held, slots});
  }
  const std::string main_type = palette_.front().name();
  if (chance(15)) {
    const std::string name = fresh("q");
    const int slots = between(1, 2);
    locals_ += fill("$0* $1[2] = {&$2, &$3};\n",
                    {main_type, name, place_of(palette_.front()).text, variables_.front().pattern});
    pointers_.push_back({"(*" + name + "[$0])", scalar(palette_.front()), slots});
  }
  if (chance(20)) {
    const Sum sum{fresh("s"), chance(40), any_of(palette_), palette_.front(), chance(50)};
    locals_ +=
        fill("$0<$1, $2$3> $4{};\n", {sum.is_variant ? "std::variant" : "Either", sum.first.name(),
                                      main_type, sum.points ? "*" : "", sum.name});
    sums_.push_back(sum);
  }
}

std::string Builder::digest_of_locals() {
  std::string text = "u32(flag)";
  const auto add = [&](const std::string& part) {
    text = fill("($0) * 33 + digest($1)", {text, part});
  };
  for (const Window& variable : variables_) {
    for (int slot = 0; slot < variable.slots; ++slot) {
      for (const Element::Field& field : variable.element.fields) {
        add(fill(variable.pattern, {slot}) + field.selector);
      }
    }
  }
  for (const Sum& sum : sums_) add(value_in(sum, sum.second));
  return text;
}

std::string Builder::launch(const std::string& body, bool in_groups) {
  const std::string options =
      fill("{.opt_level = $0, .bounds_checks = $1}",
           {chance(85) ? 2 : one_of({0, 1, 3, 3}), may_fail_ || chance(60) ? "true" : "false"});
  if (in_groups) {
    const int size = one_of({5, 20, 32, 32, 48, 64});
    return fill(
        "  in_groups($0, $1, $2, [=] {\nconst Index i = position();\nif (i >= n) return;\n$3  "
        "});\n",
        {options, (threads_ + size - 1) / size, size, body});
  }
  if (chance(10)) {
    return fill(
        "  in_groups($0, 1, $1, [=] {\nfor (Index i = position(); i < n; i += $1) [&] {\n$2}();\n  "
        "});\n",
        {options, one_of({1, 1, 12}), body});
  }
  if (threads_ % 3 == 0 && chance(40)) {
    return fill(
        "  in_rows($0, 3, $1, [=](Index row, Index column) {\nconst Index i = row * $1 + "
        "column;\n$2  });\n",
        {options, threads_ / 3, body});
  }
  return fill("  in_range($0, n, [=](Index i) {\n$1  });\n", {options, body});
}

std::string Builder::source() {
  threads_ = chance(85) ? between(17, 100) : one_of({1, 4, 16, 64, 128, 300});
  may_fail_ = chance(40);
  const std::vector<Type> types{{8, 'i'},  {8, 'u'},  {16, 'i'}, {16, 'u'}, {32, 'i'}, {32, 'i'},
                                {32, 'u'}, {64, 'i'}, {64, 'u'}, {32, 'f'}, {32, 'f'}, {64, 'f'}};
  for (int count = between(2, 3); count > 0; --count) palette_.push_back(any_of(types));

  setup_ =
      fill("  Index n = $0;\n  int p = $1;\n  auto out = view(array<u32>(n, Fill::noise), n, 1);\n",
           {threads_, below(6)});
  for (int count = one_of({1, 1, 2}); count > 0; --count)
    chance(45) ? add_plain_array() : add_owned_array();
  if (chance(75)) add_input();
  has_tally_ = chance(6);
  if (has_tally_) setup_ += "  auto tally = view(array<u32>(6, Fill::small), 6, 1);\n";
  locals_ =
      "const int j = int(i);\nconst u32 u = u32(i);\nbool flag = j % 4 == 1;\nint fuel = 7;\n";
  declare_locals();

  const bool in_groups = chance(20);
  std::string body = locals_;
  for (statements_left_ = between(3, 7); statements_left_ > 0;) {
    body += statement();
    if (in_groups && chance(20)) body += "barrier();\n";
  }
  body += fill("out[i] = $0;\n", {digest_of_locals()});
  return fill("void kernel_$0() {\n$1$2}\n",
              {seed_, setup_, launch(with_c_casts(body), in_groups)});
}

}  // namespace oracle
