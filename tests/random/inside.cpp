// The library picks a fill's code by the processor and the device. These tests run the other forms
// too, and check the tables.

#include <bit>
#include <cstdlib>

#include "cases.hpp"
#include "random/fill_launch.hpp"
#include "random/host_fill.hpp"

namespace ingot::test {
namespace {

using namespace detail::tandem;

/// Calls `fill(map, stretch)`, and moves the generator as the library would.
template <class T>
void fill_by(Tandem& generator, Index n, const auto& distribution, bool on_host, auto fill) {
  const auto chunk_bits = std::countr_zero(static_cast<std::uint64_t>(generator.chunk_length()));
  const Stream stream{generator.key(), static_cast<std::uint32_t>(chunk_bits)};
  const Recipe recipe = recipe_for<T>(distribution);
  const Stretch stretch = stretch_of(stream, generator.position(), recipe, n);
  ChoiceView table;
  if (recipe.table != nullptr) table = on_host ? recipe.table->host_view() : recipe.table->view();
  if (n > 0) with_map(recipe, stream, table, [&](const auto& map) { fill(map, stretch); });
  generator.set_position(stretch.end);
}

template <Isa isa>
struct WithIsa {
  template <class T>
  static std::vector<T> fill(Tandem& generator, Index n, const auto& distribution) {
    std::vector<T> values(n);
    fill_by<T>(generator, n, distribution, true, Filler{values.data()});
    return values;
  }

  struct Filler {
    void* out;
    void operator()(const auto& map, const Stretch& stretch) const {
      fill_on_host(map, stretch, out, isa);
    }
  };
};

/// Lays the fill out for a GPU on the CPU, and the other way round.
struct OtherLayout {
  template <class T>
  static std::vector<T> fill(Tandem& generator, Index n, const auto& distribution) {
    const Array<T> values(n);
    fill_by<T>(generator, n, distribution, false, Filler{values.data()});
    return values.to_vector();
  }

  struct Filler {
    void* out;
    void operator()(const auto& map, const Stretch& stretch) const {
      launch_fill(map, stretch, out, global_queue(), !device().is_gpu());
    }
  };
};

bool is_short(const Case& test) {
  return test.kind != "long" && test.number("start") < std::uint64_t{1} << 62U;
}

TEST(Inside, PlainX86) { check_all_fills<WithIsa<Isa::baseline>>(is_short); }

TEST(Inside, Avx2) {
  if (best_isa() < Isa::avx2) GTEST_SKIP() << "this processor has no AVX2";
  check_all_fills<WithIsa<Isa::avx2>>(is_short);
}

TEST(Inside, TheOtherDevicesLayout) { check_all_fills<OtherLayout>(is_short); }

TEST(Inside, LongChunksRetryEveryMiss) {
  std::vector<double> wanted(300'000);
  Tandem(3, 1024).fill(wanted, Normal{});
  Tandem generator(3, 1024);
  EXPECT_EQ(OtherLayout::fill<double>(generator, std::ssize(wanted), Normal{}), wanted);
}

/// Ingot does not offer the early exponential, but its cases test the `float` logarithm.
TEST(Inside, TheFloatLogarithm) {
  const auto run = [](const std::string& kind, const Case& test, Tandem& generator, Output& out) {
    const auto n = static_cast<Index>(test.number("n"));
    if (kind == "exponential_f64") {
      const Array<double> values(n);
      generator.fill(values, Exponential{});
      out.append(values.to_vector());
      return;
    }
    const Array<float> values(n);
    generator.fill(values);
    parallel_for(n, [=](Index i) { values[i] = 0.5F * minus_two_log(1 - values[i]); });
    out.append(values.to_vector());
  };
  int checked = 0;
  for (const Case& test : all_cases()) {
    if (!test.is_early()) continue;
    check_fills(test, run);
    ++checked;
  }
  EXPECT_EQ(checked, 3);
}

/// The `count` numbers after `"name":`. Doubles hold all of them exactly.
std::vector<double> json_numbers(const std::string& name, Index count) {
  const std::string text(ziggurat_json());
  std::size_t at = text.find('"' + name + "\":");
  return tabulate(count, [&](Index /*next*/) {
    char* end = nullptr;
    const double value = std::strtod(&text.at(text.find_first_of("0123456789", at)), &end);
    at = end - text.data();
    return value;
  });
}

TEST(Inside, TheZigguratIsThePublishedOne) {
  std::string published;
  for (const Case& test : all_cases()) {
    if (test.kind == "ziggurat") published = test.fields.at("sha256");
  }
  EXPECT_EQ(sha256(ziggurat_json()), published);
  EXPECT_EQ(json_numbers("R", 1)[0], tail_start);
  EXPECT_EQ(json_numbers("W", 1024), tabulate(1024, [](Index i) { return layers[i].width; }));
  EXPECT_EQ(json_numbers("K", 1024),
            tabulate(1024, [](Index i) { return static_cast<double>(layers[i].core); }));
  EXPECT_EQ(json_numbers("Y", 1025), tabulate(1025, [](Index i) { return layer_heights[i]; }));
}

}  // namespace
}  // namespace ingot::test
