// Metal lets a method name the address space of its object, and overload on it. In C++ every method
// takes an object in any address space. So of overloads that are otherwise the same, one is kept.
// Where they differ, each gets a name of its own and a caller with an explicit object parameter.

#include <algorithm>

#include "metal/source/rewrite.hpp"

namespace ingot::metal {
namespace {

struct Method {
  const Declaration* declaration;
  FunctionParts parts;
  Range qualifiers;
  std::optional<std::size_t> space;

  [[nodiscard]] Range before_name() const { return {declaration->head, parts.name.begin}; }
};

std::optional<Method> read_method(const Tokens& tokens, const Declaration& declaration) {
  const std::optional<FunctionParts> parts = function_parts(tokens, declaration);
  if (!parts || (!declaration.owner && !tokens.is(parts->name.begin - 1, "::")))
    return std::nullopt;
  const std::size_t first = tokens.next(parts->parameters);
  Method method{&declaration, *parts, {first, first}, std::nullopt};
  for (std::size_t& i = method.qualifiers.end;; ++i) {
    if (is_address_space(tokens, i)) {
      if (!tokens.is(i, "thread")) method.space = i;
    } else if (!tokens.is_any(i, {"const", "volatile", "&", "&&"})) {
      return method;
    }
  }
}

/// What two methods that C++ cannot tell apart have in common.
std::string signature_of(const Tokens& tokens, const Method& method) {
  const Declaration& declaration = *method.declaration;
  std::string text = declaration.owner ? std::to_string(*declaration.owner)
                                       : declaration.scope + tokens.spelling(method.before_name());
  text += " " + tokens.spelling({declaration.all.begin, declaration.head});
  text += tokens.spelling(method.parts.name);
  for (const Range parameter : tokens.split_at_commas(tokens.inside(method.parts.parameters))) {
    const std::size_t name = declared_name(tokens, parameter).value_or(parameter.end);
    text += "," + tokens.spelling({parameter.begin, name});
    text += tokens.spelling({name + 1, tokens.find(parameter, {"="})});
  }
  for (std::size_t i = method.qualifiers.begin; i < method.qualifiers.end; ++i) {
    if (!is_address_space(tokens, i)) text += tokens[i].text;
  }
  return text;
}

bool same_code(const Tokens& tokens, const Method& a, const Method& b) {
  const auto code = [&](const Method& method) {
    return tokens.spelling({method.declaration->head, method.qualifiers.begin}) +
           tokens.spelling({method.qualifiers.end, method.declaration->all.end});
  };
  return code(a) == code(b);
}

bool is_constructor(const Tokens& tokens, const Method& method) {
  const std::optional<std::size_t> owner = method.declaration->owner;
  return owner && tokens.is(method.parts.name.begin, tokens[*owner].text);
}

bool is_conversion(const Tokens& tokens, const Method& method) {
  const std::size_t name = method.parts.name.begin;
  return tokens.is(name, "operator") && tokens.is_word(name + 1);
}

Range result_of(const Tokens& tokens, const Method& method) {
  const Range name = method.parts.name;
  return is_conversion(tokens, method) ? Range{name.begin + 1, name.end} : method.before_name();
}

/// Whether the result may point into the object, and so needs that object's address space.
bool returns_own_space(const Tokens& tokens, const Method& method) {
  const Range result = result_of(tokens, method);
  return method.space && tokens.find(result, {tokens[*method.space].text}) < result.end;
}

/// The call from the method with an explicit object to `callee`, with its parameters.
std::string forwarding_body(Tokens& tokens, const Method& method, const std::string& callee) {
  std::string arguments;
  for (const Range parameter : tokens.split_at_commas(tokens.inside(method.parts.parameters))) {
    if (tokens.spelling(parameter) == "void") break;
    const std::optional<std::size_t> name = declared_name(tokens, parameter);
    const std::string unnamed = "__ingot_unnamed_" + std::to_string(parameter.begin);
    if (!name) tokens.append(tokens.find(parameter, {"="}) - 1, unnamed);
    arguments +=
        (arguments.empty() ? "" : ", ") + (name ? std::string(tokens.edited(*name)) : unnamed);
  }
  std::string cast;
  const Range result = result_of(tokens, method);
  for (std::size_t i = result.begin; i < result.end && returns_own_space(tokens, method); ++i) {
    if (!tokens.is_any(i, {"inline", "constexpr"})) cast += " " + std::string(tokens.edited(i));
  }
  if (!cast.empty()) cast = "(" + cast + ")";
  return "{ return " + cast + "__self." + callee + "(" + arguments + "); }";
}

void dispatch_on_object(Tokens& tokens, const Method& method) {
  const Declaration& declaration = *method.declaration;
  if (!method.space || !declaration.owner || declaration.kind != Declaration::Kind::function)
    return;
  const std::string_view space = tokens[*method.space].text;
  const std::string callee = "__ingot_method_" + std::to_string(method.parts.name.begin);
  const std::string body = forwarding_body(tokens, method, callee);
  const Range parameters = tokens.inside(method.parts.parameters);
  const bool has_parameters = !parameters.empty() && tokens.spelling(parameters) != "void";
  const bool is_const = tokens.find(method.qualifiers, {"const"}) < method.qualifiers.end;
  const std::string caller = tokens.edited({declaration.all.begin, method.parts.parameters}) +
                             (is_const ? "(this const __" : "(this __") + std::string(space) + " " +
                             std::string(tokens.edited(*declaration.owner)) + "& __self" +
                             (has_parameters ? ", " + tokens.edited(parameters) : "") + ")" + body;

  const Range result = result_of(tokens, method);
  for (std::size_t i = declaration.head; i < result.end; ++i) {
    if (tokens.is_any(i, {space, "explicit"})) tokens.erase({i, i + 1});
  }
  const Range name = method.parts.name;
  tokens.erase({name.begin, is_conversion(tokens, method) ? name.begin + 1 : name.end});
  tokens.append(name.end - 1, callee);
  // A `constant` object is const, whatever its method says.
  if (space == "constant" && !is_const) tokens.replace(*method.space, "const");
  tokens.append(declaration.all.end - 1, caller);
}

void keep_one(Tokens& tokens, const std::vector<Method>& overloads) {
  const auto generic = std::find_if(overloads.begin(), overloads.end(),
                                    [](const Method& method) { return !method.space; });
  const Method& kept = generic != overloads.end() ? *generic : overloads.front();
  for (const Method& method : overloads) {
    if (&method == &kept || !method.space) continue;
    // Constructors run only for variables in `thread` and `constant` memory.
    if (tokens.is(*method.space, "constant") && !same_code(tokens, method, kept)) {
      tokens.complain(*method.space,
                      "Ingot cannot tell a 'constant' constructor from another with the same "
                      "parameters; give them the same body");
    }
    tokens.erase(method.declaration->all);
  }
}

}  // namespace

void rewrite_methods(Tokens& tokens, const Declarations& declarations) {
  std::map<std::string, std::vector<Method>> groups;
  for (const Declaration& declaration : declarations) {
    if (const std::optional<Method> method = read_method(tokens, declaration)) {
      groups[signature_of(tokens, *method)].push_back(*method);
    }
  }
  for (const auto& [signature, overloads] : groups) {
    const Method& first = overloads.front();
    const bool alike = std::all_of(overloads.begin(), overloads.end(), [&](const Method& method) {
      return !returns_own_space(tokens, method) &&
             (&method == &first || same_code(tokens, method, first));
    });
    if (alike || is_constructor(tokens, first)) {
      keep_one(tokens, overloads);
    } else {
      for (const Method& method : overloads) dispatch_on_object(tokens, method);
    }
  }
}

}  // namespace ingot::metal
