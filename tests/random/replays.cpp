// Each run of a command buffer draws new numbers.

#include "support/expect.hpp"

namespace ingot::test {
namespace {

template <class T>
std::vector<T> drawn(Tandem& generator, const auto& distribution) {
  std::vector<T> values(64);
  generator.fill(values, distribution);
  return values;
}

TEST(Replays, OfRandGiveWhatALoopWould) {
  const Array<float> before = zeros<float>(64);
  const Array<float> noise = zeros<float>(64);
  const Queue queue;
  seed(3);
  CommandBuffer buffer(queue);
  buffer.encode([&] {
    copy(noise, before);
    copy(randn<float>(64), noise);
  });
  EXPECT_EQ(buffer.size(), 3U);

  Tandem reference(3);
  std::vector<float> last(64);
  for (int run = 0; run < 3; ++run) {
    buffer.commit();
    EXPECT_EQ(before.to_vector(), last);
    last = drawn<float>(reference, Normal{});
    EXPECT_EQ(noise.to_vector(), last);
  }
}

TEST(Replays, OfFillsDrawFromChildrenOfTheGenerator) {
  const Array<std::uint32_t> words(64);
  const Array<std::uint32_t> picks = Array<std::uint32_t>(128).slice(0, 0, 128, 2);
  CommandBuffer buffer;
  buffer.encode([&] {
    Tandem generator(6);
    generator.fill(words);
    generator.fill(picks, ChoiceTable({1, 2, 3}));
  });
  for (int run = 0; run < 3; ++run) {
    buffer.commit().wait();
    Tandem reference = run == 0 ? Tandem(6) : Tandem(6).purpose(0x5245504c4159).split(run);
    EXPECT_EQ(words.to_vector(), drawn<std::uint32_t>(reference, Uniform{}));
    EXPECT_EQ(picks.to_vector(), drawn<std::uint32_t>(reference, ChoiceTable({1, 2, 3})));
  }
}

TEST(Replays, CannotHoldDrawsOfTheHost) {
  Tandem generator(6);
  CommandBuffer buffer;
  const auto refused = [&](auto draw) {
    const auto work = [&] {
      rand<float>(64);
      draw();
    };
    return throws<Error>([&] { buffer.encode(work); }, {"encode", "same numbers"});
  };
  EXPECT_TRUE(refused([&] { generator.next<float>(); }));
  EXPECT_TRUE(refused([&] { generator.fork(2); }));
  EXPECT_TRUE(refused([&] { drawn<float>(generator, Normal{}); }));
  EXPECT_EQ(generator, Tandem(6));
  EXPECT_EQ(buffer.size(), 0U);
}

}  // namespace
}  // namespace ingot::test
