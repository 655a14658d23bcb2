// The names in src/abi/ are matched as text, so no compiler notices when one is renamed.

#include <cxxabi.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>
#include <string>
#include <typeinfo>

#include <ingot/array/storage.hpp>
#include <ingot/array/view.hpp>
#include <ingot/detail/launch/block.hpp>
#include <ingot/launch/specialize.hpp>
#include <ingot/tile/block.hpp>

#include "abi/matched_names.hpp"
#include "abi/primitives.hpp"

namespace {

namespace fs = std::filesystem;
namespace matched = ingot::abi::matched;
namespace primitive = ingot::abi::primitive;

const fs::path root = INGOT_ROOT;

/// The lines of a folder's files that start in the first column and are no comments.
std::string declarations_in(const fs::path& folder) {
  std::string text;
  for (const fs::directory_entry& file : fs::recursive_directory_iterator(root / folder)) {
    if (!file.is_regular_file()) continue;
    std::ifstream lines(file.path());
    for (std::string line; std::getline(lines, line);) {
      if (!line.starts_with(' ') && !line.starts_with("//")) text += ' ' + line;
    }
  }
  return text;
}

TEST(Primitives, AreDeclaredByTheHeadersOrTheBuiltins) {
  // One pass makes each of these, and another removes it.
  const std::set<std::string> transient{primitive::failure_at, primitive::frame_variable,
                                        primitive::host_code, primitive::own_table,
                                        primitive::printf};
  std::string text;
  for (const char* folder : {"include", "src/compiler/support", "src/metal/builtins"})
    text += declarations_in(folder);
  for (const fs::directory_entry& target : fs::directory_iterator(root / "src/targets")) {
    if (fs::exists(target.path() / "builtins")) text += declarations_in(target.path() / "builtins");
  }
  const auto is_declared = [&](const std::string& name) {
    // A target defines `ingot_x` as `<target>_x`.
    for (const char* prefix : {primitive::prefix, "cpu_", "cuda_"}) {
      if (text.find(' ' + (prefix + name) + '(') != std::string::npos) return true;
    }
    return false;
  };
#define INGOT_TEXT(name, role) #name,
  for (const std::string name : {INGOT_PRIMITIVES(INGOT_TEXT)}) {
    EXPECT_NE(is_declared(name), transient.contains(primitive::prefix + name)) << name;
  }
}

/// Without its template arguments.
template <class T>
std::string name_of() {
  char* demangled = abi::__cxa_demangle(typeid(T).name(), nullptr, nullptr, nullptr);
  const std::string name = demangled;
  std::free(demangled);
  return name.substr(0, name.find('<'));
}

TEST(MatchedNames, AreThoseOfTheClasses) {
  EXPECT_EQ(name_of<ingot::detail::Owner>(), matched::owner);
  EXPECT_EQ(name_of<ingot::detail::Extents<1>>(), matched::extents);
  EXPECT_EQ(name_of<ingot::detail::Strides<1>>(), matched::strides);
  EXPECT_EQ(name_of<ingot::Specialized<int>>(), matched::specialized);
  EXPECT_EQ(name_of<ingot::View<int>>(), matched::view);
  EXPECT_EQ(name_of<ingot::detail::Lent<int>>(), matched::lent);
  EXPECT_EQ((name_of<ingot::detail::Argument<0, int>>()), matched::argument);
  EXPECT_EQ(name_of<ingot::detail::Lister<int>>(),
            std::string("ingot::detail::") + matched::lister);
  EXPECT_EQ(name_of<ingot::detail::Function<0>>() + '<', matched::function);
  EXPECT_TRUE(name_of<ingot::View<int>>().starts_with(matched::own_namespace));
}

template <auto function>
struct Holder {};

TEST(MatchedNames, StartTheSymbolOfTheFunction) {
  const std::string mangled = typeid(Holder<&ingot::tile::impl::alone<void (*)()>>).name();
  EXPECT_NE(mangled.find(matched::tile_alone), std::string::npos) << mangled;
}

TEST(MatchedNames, AreThoseOfTheHeaders) {
  EXPECT_TRUE(fs::exists(root / matched::own_headers));
  for (const char* path : matched::tile_geometry) EXPECT_TRUE(fs::exists(root / path)) << path;
}

}  // namespace
