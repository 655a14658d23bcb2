// A .metallib is a header, a list of functions, two sections of metadata, and the modules. Each
// function is a group of tags: four letters, a 16-bit length and a value. All is little-endian.

#include "metal/air/metallib.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/SHA256.h>

#include <array>
#include <map>
#include <set>

#include <ingot/core/errors.hpp>

namespace ingot::metal {
namespace {

using std::to_string;

constexpr std::string_view magic = "MTLB";
constexpr std::size_t version_bytes = 12;

struct Damage {
  std::string what;
};

/// Reads from the front of some bytes, and never past their end.
class Cursor {
 public:
  Cursor(std::string_view bytes, std::string name) : bytes_(bytes), name_(std::move(name)) {}

  std::string_view take(std::uint64_t size) {
    if (size > bytes_.size()) throw Damage{name_ + " ends too soon"};
    const std::string_view taken = bytes_.substr(0, size);
    bytes_.remove_prefix(size);
    return taken;
  }

  template <class T>
  T number() {
    T value = 0;
    take(sizeof(T)).copy(reinterpret_cast<char*>(&value), sizeof(T));
    return value;
  }

  [[nodiscard]] bool done() const { return bytes_.empty(); }

 private:
  std::string_view bytes_;
  std::string name_;
};

std::string_view part_of(std::string_view whole, std::uint64_t offset, std::uint64_t size,
                         const std::string& name) {
  if (offset > whole.size() || size > whole.size() - offset) {
    throw Damage{name + " is said to be " + to_string(size) + " bytes at offset " +
                 to_string(offset) + " of only " + to_string(whole.size())};
  }
  return whole.substr(offset, size);
}

std::string_view read_section(Cursor& header, std::string_view file, const std::string& name) {
  const auto offset = header.number<std::uint64_t>();
  return part_of(file, offset, header.number<std::uint64_t>(), name);
}

std::string refusal_of(std::uint8_t type) {
  constexpr std::array kinds{
      "a vertex function",        "a fragment function", "",
      "a plain function",         "a visible function",  "an external function",
      "an intersection function", "a mesh function",     "an object function"};
  const std::string kind = type < kinds.size() ? kinds[type] : "of kind " + to_string(type);
  return kind.empty() ? "" : "it is " + kind + ", not a kernel";
}

class FunctionReader {
 public:
  explicit FunctionReader(std::string_view modules) : modules_(modules) {}

  MetallibFunction read(std::string_view group, const std::string& place) {
    std::map<std::string_view, std::string_view> tags;
    Cursor cursor(group, place);
    for (std::string_view tag; (tag = cursor.take(4)) != "ENDT";) {
      tags[tag] = cursor.take(cursor.number<std::uint16_t>());
    }
    const auto value = [&](const std::string& tag) {
      if (!tags.contains(tag)) throw Damage{place + " has no " + tag + " tag"};
      return Cursor(tags[tag], "the " + tag + " tag of " + place);
    };

    const std::string_view name = tags["NAME"];
    if (name.size() < 2 || name.find('\0') != name.size() - 1) throw Damage{place + " has no name"};
    MetallibFunction function{std::string(name.substr(0, name.size() - 1)),
                              refusal_of(value("TYPE").number<std::uint8_t>()),
                              {}};
    const std::string module = "the module of '" + function.name + "'";
    Cursor offsets = value("OFFT");
    offsets.take(2 * sizeof(std::uint64_t));
    function.air = part_of(modules_, offsets.number<std::uint64_t>(),
                           value("MDSZ").number<std::uint64_t>(), module);
    check_hash(function.air, value("HASH").take(32), module);
    return function;
  }

 private:
  void check_hash(std::string_view air, std::string_view expected, const std::string& module) {
    if (!checked_.emplace(air.data(), air.size(), expected).second) return;
    // Without this, a small file could ask for its modules to be hashed any number of times.
    hashed_ += air.size();
    if (hashed_ > modules_.size()) throw Damage{module + " overlaps another"};
    const auto hash = llvm::SHA256::hash(llvm::arrayRefFromStringRef(air));
    if (llvm::toStringRef(hash) != llvm::StringRef(expected)) {
      throw Damage{module + " does not match its SHA-256 hash"};
    }
  }

  std::string_view modules_;
  std::set<std::tuple<const char*, std::size_t, std::string_view>> checked_;
  std::size_t hashed_ = 0;
};

std::vector<MetallibFunction> read_functions(std::string_view file) {
  if (!is_metallib(file)) throw Damage{"it does not start with " + std::string(magic)};
  Cursor header(file, "its header");
  header.take(magic.size() + version_bytes);
  if (const auto size = header.number<std::uint64_t>(); size != file.size()) {
    throw Damage{"it has " + to_string(file.size()) + " bytes, but its header gives a size of " +
                 to_string(size)};
  }
  const auto list_offset = header.number<std::uint64_t>();
  // The list's size leaves out the count that it starts with.
  const auto list_size = std::min(header.number<std::uint64_t>(), ~std::uint64_t{4}) + 4;
  Cursor list(part_of(file, list_offset, list_size, "its list of functions"),
              "its list of functions");
  read_section(header, file, "its public metadata");
  read_section(header, file, "its private metadata");
  FunctionReader reader(read_section(header, file, "its section of modules"));

  std::vector<MetallibFunction> functions;
  const auto count = list.number<std::uint32_t>();
  while (functions.size() < count) {
    const std::uint64_t size = list.number<std::uint32_t>();  // Counts itself.
    functions.push_back(
        reader.read(list.take(size - 4), "function " + to_string(functions.size() + 1)));
  }
  if (!list.done()) throw Damage{"its list has more functions than it says"};
  return functions;
}

}  // namespace

bool is_metallib(std::string_view bytes) { return bytes.starts_with(magic); }

std::vector<MetallibFunction> read_metallib(std::string_view bytes, const std::string& origin) {
  try {
    return read_functions(bytes);
  } catch (const Damage& damage) {
    throw CompileError("cannot load " + origin + ", which is truncated or damaged: " + damage.what +
                       ". Copy the .metallib again, or rebuild it.");
  }
}

}  // namespace ingot::metal
