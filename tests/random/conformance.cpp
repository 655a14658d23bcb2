// Every case of the fixtures, through the public interface.

#include <span>

#include "cases.hpp"

namespace ingot::test {
namespace {

struct IntoSpan {
  template <class T>
  static std::vector<T> fill(Tandem& generator, Index n, const auto& distribution) {
    std::vector<T> values(n);
    generator.fill(std::span(values), distribution);
    return values;
  }
};

struct IntoArray {
  template <class T>
  static std::vector<T> fill(Tandem& generator, Index n, const auto& distribution) {
    const Array<T> values(n);
    generator.fill(values, distribution);
    return values.to_vector();
  }
};

/// What a fill of `out` gives, by scalar draws.
template <class T, class Distribution>
void draw_all(View<T> out, Tandem& generator, const Distribution& distribution) {
  if constexpr (std::is_same_v<T, float> && std::is_same_v<Distribution, Normal>) {
    for (Index i = 0; i < out.size(); i += 2) {
      const auto [first, second] = generator.next_normal_pair();
      out[i] = first;
      if (i + 1 < out.size()) out[i + 1] = second;
    }
  } else {
    for (Index i = 0; i < out.size(); ++i) out[i] = generator.next<T>(distribution);
  }
}

struct DrawnOnHost {
  template <class T>
  static std::vector<T> fill(Tandem& generator, Index n, const auto& distribution) {
    std::vector<T> values(n);
    draw_all(View(values.data(), n), generator, distribution);
    return values;
  }
};

/// The generator goes to the device and comes back, cache and all.
struct DrawnInKernel {
  template <class T>
  static std::vector<T> fill(Tandem& generator, Index n, const auto& distribution) {
    const Array<T> values(n);
    const Array<Tandem> state = to_device({generator});
    const auto kernel = [=](Index /*only*/, const auto& received) {
      Tandem own = state[0];
      draw_all(values.view(), own, received);
      state[0] = own;
    };
    parallel_for(1, kernel, distribution);
    generator = state.to_vector()[0];
    return values.to_vector();
  }
};

/// Scalar bounded draws differ from fills once one is rejected.
bool has_scalar_form(const Case& test) {
  const bool may_reject = test.has("range") && test.number("range") > 1000;
  return test.number("n") > 0 && test.kind != "long" && !may_reject;
}

std::vector<Case> cases_of(std::string_view prefix) {
  std::vector<Case> found;
  for (const Case& test : all_cases()) {
    if (test.kind.starts_with(prefix)) found.push_back(test);
  }
  EXPECT_FALSE(found.empty()) << prefix;
  return found;
}

template <class Way>
void check_scalar_bounds() {
  for (const Case& test : cases_of("next_")) {
    check_fills(test, [](const std::string& kind, auto&&... rest) {
      run_fill<Way>(kind.substr(std::string_view("next_").size()), rest...);
    });
  }
}

TEST(Conformance, FillsOfSpans) { check_all_fills<IntoSpan>(); }
TEST(Conformance, FillsOfArrays) { check_all_fills<IntoArray>(); }

TEST(Conformance, DrawsOnTheHost) {
  check_all_fills<DrawnOnHost>(has_scalar_form);
  check_scalar_bounds<DrawnOnHost>();
}

TEST(Conformance, DrawsInKernels) {
  check_all_fills<DrawnInKernel>(has_scalar_form);
  check_scalar_bounds<DrawnInKernel>();
}

Numbers words_of(const Tandem::Key& key) { return {key.begin(), key.end()}; }
Numbers words_of(const Tandem::State& state) {
  Numbers words = words_of(state.exposed);
  words.insert(words.end(), state.hidden.begin(), state.hidden.end());
  return words;
}

/// What a case that is no fill asks of a generator. Only the part that its kind names is compared.
struct Parts {
  Tandem::State stepped;
  Tandem::State seeded;
  Tandem::Block block;
  Tandem::Key key;
  Tandem::Key split;
  Tandem::Key purpose;

  static Parts of(const Tandem& generator, const Tandem::State& state, std::uint64_t index,
                  std::uint32_t step) {
    return {Tandem::step_t(state),
            Tandem::seed_f(generator.key(), index, 0x9e3779b9, 0x94d049bb),
            Tandem::block(generator.key(), index, step),
            generator.key(),
            generator.split(index).key(),
            generator.purpose(index).key()};
  }

  [[nodiscard]] Numbers named(const std::string& kind) const {
    const std::map<std::string, Numbers> all{
        {"T", words_of(stepped)}, {"F", words_of(seeded)},    {"block", words_of(block)},
        {"key", words_of(key)},   {"split", words_of(split)}, {"purpose", words_of(purpose)}};
    return all.at(kind);
  }
};

TEST(Conformance, BuildingBlocksAndKeys) {
  for (const Case& test : all_cases()) {
    if (test.has("n") || test.kind == "ziggurat") continue;
    SCOPED_TRACE(test.line);
    const Tandem generator = test.kind == "T" ? Tandem() : test.generator();
    Tandem::State state{};
    const Numbers words = test.numbers("state");
    for (std::size_t k = 0; k < words.size(); ++k) {
      (k < 4 ? state.exposed : state.hidden)[k % 4] = static_cast<std::uint32_t>(words[k]);
    }
    const std::uint64_t index = test.number("index");
    const auto step = static_cast<std::uint32_t>(test.number("step"));

    EXPECT_EQ(Parts::of(generator, state, index, step).named(test.kind), test.numbers("values"));
    const Array<Parts> parts(1);
    parallel_for(1, [=](Index i) { parts[i] = Parts::of(generator, state, index, step); });
    EXPECT_EQ(parts.to_vector()[0].named(test.kind), test.numbers("values"));
  }
}

TEST(Conformance, Forks) {
  for (const Case& test : cases_of("fork")) {
    Tandem parent = test.generator();
    Output output;
    for (const Tandem& child : parent.fork(static_cast<Index>(test.number("n")))) {
      const Tandem::Key key = child.key();
      output.append(std::vector(key.begin(), key.end()));
      EXPECT_EQ(child.position(), 0U);
    }
    expect_output(test, output, parent);
  }
}

TEST(Conformance, AliasTables) {
  for (const Case& test : cases_of("choice")) {
    SCOPED_TRACE(test.line.substr(0, 120));
    const ChoiceTable table = test.table();
    const ChoiceView& view = table.host_view();
    EXPECT_EQ(view.capacity, test.number("capacity", view.capacity));
    if (!test.has("cut")) continue;
    EXPECT_EQ(tabulate(table.size(), [&](Index i) { return view.columns[i].cut; }),
              test.numbers("cut"));
    EXPECT_EQ(tabulate(table.size(), [&](Index i) { return std::uint64_t{view.columns[i].alias}; }),
              test.numbers("alias"));
  }
}

template <class Draw>
std::uint64_t count_rejected(const Case& test) {
  const std::uint64_t range = test.number("range");
  if (range == 0) return 0;
  const auto threshold = static_cast<Draw>((__uint128_t{1} << (8 * sizeof(Draw))) % range);
  Tandem generator = test.generator();
  std::uint64_t rejected = 0;
  for (const Draw draw : IntoArray::fill<Draw>(generator, test.number("n"), Uniform{})) {
    rejected += static_cast<Draw>(draw * range) < threshold ? 1 : 0;
  }
  return rejected;
}

TEST(Conformance, RejectedDraws) {
  for (const Case& test : cases_of("below_")) {
    if (!test.has("rejected")) continue;
    EXPECT_EQ(test.kind == "below_u64" ? count_rejected<std::uint64_t>(test)
                                       : count_rejected<std::uint32_t>(test),
              test.number("rejected"))
        << test.line;
  }
}

}  // namespace
}  // namespace ingot::test
