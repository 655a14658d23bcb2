// Bad input, and the saved state.

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <span>
#include <sstream>

#include "support/expect.hpp"

namespace ingot::test {
namespace {

constexpr std::uint64_t two_to_63 = std::uint64_t{1} << 63U;

std::string saved(const Tandem& generator) { return (std::ostringstream() << generator).str(); }

Tandem loaded(const std::string& text) {
  Tandem generator;
  std::istringstream(text) >> generator;
  return generator;
}

/// `body` with the check that the manual defines.
std::string with_check(const std::string& body) {
  std::uint32_t hash = 0x811c9dc5;
  for (const char c : body) hash = (hash ^ static_cast<unsigned char>(c)) * 0x01000193U;
  std::ostringstream text;
  text << body << " check=" << std::hex << std::setw(8) << std::setfill('0') << hash;
  return text.str();
}

const std::string known_start = "tandem v1 key=421d21eb32d3177762e7564bdf2bdf82";

/// Only a saved state can start this far along.
Tandem bits_from_the_end(std::uint64_t bits) {
  return loaded(with_check(known_start + " position=" + std::to_string(0 - bits) + " chunk=32"));
}

TEST(Refusals, Weights) {
  const auto build = [](std::vector<double> weights) { return [=] { ChoiceTable{weights}; }; };
  EXPECT_TRUE(throws<Error>(build({}), {"empty"}));
  EXPECT_TRUE(throws<Error>(build({1, 2, -1e-320}), {"index 2", "negative"}));
  EXPECT_TRUE(throws<Error>(build({1, NAN}), {"index 1", "not finite"}));
  EXPECT_TRUE(throws<Error>(build({INFINITY, -1}), {"index 0", "not finite"}));
  EXPECT_TRUE(throws<Error>(build({0, -0.0, 0}), {"all zero", "0 to 2"}));
  EXPECT_EQ(Tandem().next(ChoiceTable({-0.0, 1})), 1U);
  EXPECT_TRUE(throws<Error>([] { Tandem().next(ChoiceView{}); }, {"empty"}));
}

TEST(Refusals, ChunkLengths) {
  for (const Index length :
       {Index{0}, Index{-8}, Index{48}, Index{131072}, (Index{1} << 32) + 32}) {
    const std::string value = std::to_string(length);
    EXPECT_TRUE(throws<Error>([&] { Tandem(1, length); }, {value, "power of two"}));
    EXPECT_TRUE(throws<Error>([&] { Tandem::from_key({}, 0, length); }, {value, "power of two"}));
  }
}

TEST(Refusals, Positions) {
  Tandem generator = Tandem::from_key({}, two_to_63 - 1);
  EXPECT_TRUE(throws<Error>([&] { generator.set_position(two_to_63); }, {"below 2^63"}));
  EXPECT_EQ(generator.position(), two_to_63 - 1);
  EXPECT_TRUE(throws<Error>([] { Tandem::from_key({}, UINT64_MAX); }, {"below 2^63"}));

  const Array<float> out(1);
  const auto kernel = [=](Index i) {
    Tandem own = generator;
    own.set_position(two_to_63 + i);
    out[i] = own.next<float>();
  };
  EXPECT_TRUE(throws<KernelException>([&] { parallel_for(1, kernel); }, {"below 2^63"}));
}

TEST(Refusals, TheEndOfTheStream) {
  const Tandem before = bits_from_the_end(64 * 100);
  Tandem generator = before;
  std::vector<double> host(100, 7);
  const Array<double> array = to_device(host);
  EXPECT_TRUE(throws<Error>([&] { generator.fill(host); }, {"100 elements", "2^64"}));
  EXPECT_TRUE(throws<Error>([&] { generator.fill(array); }, {"100 elements", "2^64"}));
  EXPECT_EQ(generator, before);
  EXPECT_EQ(host, std::vector<double>(100, 7));
  EXPECT_EQ(array.to_vector(), host);

  Tandem(before).fill(std::span(host).first(99));
  generator.fill(array.slice(0, 99));
  EXPECT_EQ(array.to_vector(), host);
  EXPECT_TRUE(throws<Error>([&] { generator(); }, {"2^64"}));
  EXPECT_TRUE(throws<Error>([&] { generator.next_normal_pair(); }, {"2^64"}));
  EXPECT_TRUE(throws<Error>([&] { generator.fork(1); }, {"2^64"}));
  EXPECT_EQ(generator, bits_from_the_end(64));
}

TEST(Refusals, RangesAndForks) {
  Tandem generator(1);
  std::vector<int> out(3, 7);
  EXPECT_TRUE(throws<Error>([&] { generator.fill(out, Below<int>{-1}); }, {"negative"}));
  EXPECT_TRUE(throws<Error>([&] { generator.fill(out, Below{1LL << 33}); }, {"8589934592", "32"}));
  EXPECT_TRUE(throws<Error>([&] { generator.next(Below{-3, 3}); }, {"negative"}));
  EXPECT_TRUE(throws<Error>([&] { generator.fork(-1); }, {"-1", "2^33"}));
  EXPECT_TRUE(throws<Error>([&] { generator.fork((1LL << 33) + 1); }, {"2^33"}));
  EXPECT_EQ(generator, Tandem(1));
  EXPECT_EQ(out, std::vector<int>(3, 7));
}

TEST(Refusals, ATableCapturedByAKernel) {
  const ChoiceTable table({1, 2});
  const Array<std::uint32_t> out(1);
  const auto kernel = [=](Index i) { out[i] = Tandem(i).next(table); };
  EXPECT_TRUE(throws<CompileError>([&] { parallel_for(1, kernel); }, {"view()"}));
}

TEST(SavedState, HasTheDocumentedForm) {
  Tandem generator(42);
  generator.set_position(12345);
  const std::string text = with_check(known_start + " position=12345 chunk=32");
  EXPECT_EQ(saved(generator), text);
  EXPECT_EQ(loaded(text), generator);
}

TEST(SavedState, ResumesTheStream) {
  Tandem first = Tandem::from_key({0, 0xffffffff, 3, 4}, two_to_63 - 1, 4);
  first();
  Tandem second(7);
  std::stringstream file;
  file << std::hex << std::uppercase << std::showbase << std::noskipws;
  file.exceptions(std::ios::failbit | std::ios::eofbit);
  file << first << second;

  Tandem restored(9);
  restored();
  file >> restored;
  EXPECT_EQ(restored, first);
  EXPECT_EQ(restored(), first());
  file >> restored;
  EXPECT_EQ(restored, second);
}

TEST(SavedState, SurvivesOtherEditors) {
  const Tandem generator(42);
  std::string text = "\r\n\r\n" + saved(generator) + "\r\n\r\n";
  EXPECT_EQ(loaded(text), generator);
  for (char& c : text) c = c == ' ' ? '\n' : static_cast<char>(std::toupper(c));
  EXPECT_EQ(loaded(text), generator);
}

testing::AssertionResult is_refused(const std::string& text, std::string_view phrase) {
  Tandem generator(5);
  std::istringstream file(text);
  testing::AssertionResult result = throws<Error>([&] { file >> generator; }, {phrase});
  if (result && (generator != Tandem(5) || !file.fail())) result = testing::AssertionFailure();
  return result << " for: " << text;
}

TEST(SavedState, AnyCutOrChangedCharacterIsRefused) {
  const std::string text = saved(Tandem::from_key({1, 2, 3, 4}, 987654321));
  for (std::size_t i = 0; i < text.size(); ++i) {
    EXPECT_TRUE(is_refused(text.substr(0, i), "damaged"));
    for (const char other : {'0', '7', 'f', '-', '\0', '\xff'}) {
      std::string changed = text;
      changed[i] = other;
      if (changed != text) EXPECT_TRUE(is_refused(changed, "saved Tandem state"));
    }
  }
}

TEST(SavedState, SaysWhatIsWrong) {
  EXPECT_TRUE(is_refused("tandem v2 whatever", "version 2, newer"));
  EXPECT_TRUE(is_refused(with_check(known_start + " position=0 chunk=48"), "chunk length"));
  EXPECT_TRUE(is_refused(known_start + " position=18446744073709551616", "position"));
  EXPECT_TRUE(is_refused(known_start + " position=" + std::string(100'000, '1'), "position"));

  std::istream unopened(nullptr);
  Tandem generator;
  EXPECT_TRUE(throws<Error>([&] { unopened >> generator; }, {"opened"}));
}

}  // namespace
}  // namespace ingot::test
