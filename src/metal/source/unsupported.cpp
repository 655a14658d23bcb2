// A library may mix compute kernels with graphics. Whatever names a type that only graphics or ray
// tracing has is erased, along with whatever names an erased type, so that the rest still compiles.

#include "metal/source/rewrite.hpp"

namespace ingot::metal {
namespace {

/// By name, what a type is or holds, as "a texture (texture2d)".
using Banned = std::map<std::string_view, std::string>;

Banned built_in_types() {
  Banned banned;
  const auto ban = [&](const std::string& what, std::initializer_list<std::string_view> names) {
    for (const std::string_view name : names) banned[name] = what + " (" + std::string(name) + ")";
  };
  ban("a texture", {"texture1d", "texture1d_array", "texture2d", "texture2d_array", "texture2d_ms",
                    "texture2d_ms_array", "texture3d", "texturecube", "texturecube_array",
                    "texture_buffer", "depth2d", "depth2d_array", "depth2d_ms", "depth2d_ms_array",
                    "depthcube", "depthcube_array"});
  ban("a texture sampler", {"sampler"});
  ban("ray tracing",
      {"acceleration_structure", "instance_acceleration_structure",
       "primitive_acceleration_structure", "intersector", "intersection_query",
       "intersection_result", "intersection_params", "intersection_function_table", "ray_data"});
  ban("a graphics stage",
      {"imageblock", "threadgroup_imageblock", "interpolant", "patch_control_point", "mesh",
       "mesh_grid_properties", "object_data", "render_command", "render_pipeline_state",
       "rasterization_rate_map_data"});
  ban("a function table", {"visible_function_table"});
  ban("an indirect command buffer",
      {"command_buffer", "compute_command", "compute_pipeline_state"});
  return banned;
}

/// A variable may have the same name as a type.
bool is_used_as_type(const Tokens& tokens, std::size_t i) {
  if (tokens.is_any(i - 1, {".", "->"})) return false;
  if (tokens.is(i + 1, "<")) return tokens.next_term(i + 1) > i + 2;
  if (tokens.is_any(i + 1, {"&", "*"})) {
    return is_address_space(tokens, i - 1) || tokens.is(i - 1, "const");
  }
  return tokens.is_word(i + 1) || tokens.is(i + 1, "::") ||
         (tokens.is(i - 1, "::") && tokens.is_any(i - 2, {"metal", "raytracing"})) ||
         (tokens.is(i - 1, "<") && tokens.is_any(i + 1, {",", ">"})) ||
         (tokens.is(i - 1, "=") && tokens.is(i - 3, "using"));
}

std::string stage_of(const Tokens& tokens, const Declaration& declaration) {
  const std::optional<FunctionParts> parts = function_parts(tokens, declaration);
  if (!parts) return "";
  const Range before_name{declaration.head, parts->name.begin};
  std::size_t stage = tokens.find(before_name, {"vertex", "fragment"});
  if (stage + 1 >= before_name.end) stage = tokens.size();
  for (const Attribute& attribute : attributes_in(tokens, before_name)) {
    if (tokens.is_any(attribute.name, {"vertex", "fragment", "mesh", "object", "intersection"})) {
      stage = attribute.name;
    }
  }
  if (stage == tokens.size()) return "";
  if (tokens.is(stage, "intersection")) return "it is an intersection function, for ray tracing";
  return (tokens.is(stage, "object") ? "it is an " : "it is a ") + std::string(tokens[stage].text) +
         " function, a graphics stage";
}

const std::string* banned_use(const Tokens& tokens, Range range, const Banned& banned) {
  for (std::size_t i = range.begin; i < range.end; ++i) {
    if (tokens.is_attribute(i)) i = tokens.partner(i);
    if (!tokens.is_word(i)) continue;
    const auto found = banned.find(tokens[i].text);
    if (found != banned.end() && is_used_as_type(tokens, i)) return &found->second;
  }
  return nullptr;
}

/// The types that it declares.
std::vector<std::size_t> names_of(const Tokens& tokens, const Declaration& declaration) {
  std::vector<std::size_t> names;
  const bool is_record = declaration.kind == Declaration::Kind::record;
  if (is_record) names.push_back(record_name(tokens, declaration));
  if (tokens.is(declaration.head, "using") && tokens.is(declaration.head + 2, "=")) {
    names.push_back(declaration.head + 1);
  }
  if (tokens.is(declaration.head, "typedef")) {
    names.push_back(is_record ? declaration.all.end - 2
                              : declared_name(tokens, declaration.all).value_or(tokens.size()));
  }
  return names;
}

}  // namespace

Refusals remove_unsupported(Tokens& tokens, const Declarations& declarations) {
  Banned banned = built_in_types();
  Refusals refusals;
  for (const Declaration& declaration : declarations) {
    if (declaration.owner) continue;
    const std::vector<std::size_t> names = names_of(tokens, declaration);
    for (const std::size_t name : names) banned.erase(tokens[name].text);

    std::string reason = stage_of(tokens, declaration);
    const std::string* use = banned_use(tokens, declaration.all, banned);
    if (reason.empty() && use == nullptr) continue;
    const std::string what = use != nullptr ? *use : "a graphics stage";
    refusals[declaration.all.begin] = reason.empty() ? "it uses " + what : reason;
    tokens.erase(declaration.all);

    for (const std::size_t name : names) banned[tokens[name].text] = what;
    const std::optional<FunctionParts> parts = function_parts(tokens, declaration);
    if (parts && declaration.head > declaration.all.begin) {
      banned[tokens[parts->name.begin].text] = what;
    }
  }
  return refusals;
}

}  // namespace ingot::metal
