#include <set>

#include "runtime/work.hpp"

namespace ingot::test {
namespace {

using CommandBuffers = Loaded;

TEST_F(CommandBuffers, RunAtCommitAndReplay) {
  CommandBuffer buffer;
  buffer.encode([&] {
    affine(a, a, 2, 1);
    copy(a, b);
    b.slice(0, 1).fill(0);
  });
  EXPECT_EQ(buffer.size(), 3U);
  EXPECT_EQ(a[0], 1U);
  buffer.commit().wait();
  EXPECT_THAT(b.to_vector(), ElementsAre(0, 3, 3, 3));
  buffer.replay(9);
  EXPECT_EQ(b[1], 2047U);
}

TEST_F(CommandBuffers, CanGrowAfterACommit) {
  CommandBuffer buffer;
  buffer.commit().wait();
  buffer.encode([&] { affine(a, a, 2, 0); }).commit();
  buffer.encode([&] { affine(a, a, 1, 1); }).commit();
  EXPECT_EQ(a[0], 5U);
}

TEST_F(CommandBuffers, KeepTheirArraysAndUploads) {
  CommandBuffer buffer;
  buffer.encode([&] { affine(a, to_device(std::vector(4, 10U)), 1, 1); });
  const auto others = tabulate(8, [](Index) { return to_device(std::vector(4, 0U)); });
  buffer.replay(2);
  buffer = CommandBuffer();
  EXPECT_THAT(a.to_vector(), Each(11));
}

TEST_F(CommandBuffers, AreOrderedAgainstOtherQueuesAtEachCommit) {
  const Queue queue;
  CommandBuffer buffer(queue);
  buffer.encode([&] { affine(b, a, 1, 1); }).commit().wait();
  const Gate gate;
  a.fill(20);
  buffer.commit();
  gate.open_soon();
  EXPECT_THAT(b.to_vector(), Each(21));
}

TEST_F(CommandBuffers, ReportAFailureAtEveryReplay) {
  CommandBuffer buffer;
  buffer.encode([&] { fail_on(a); });
  for (int i = 0; i < 3; ++i) EXPECT_THROW(buffer.commit().wait(), KernelException);
}

TEST_F(CommandBuffers, PrintAndDrawAnewAtEveryReplay) {
  const Queue fresh;
  CommandBuffer buffer(fresh);
  const Array<std::uint64_t> drawn(1);
  buffer.encode([&] {
    launch({}, [=] {
      drawn[0] = thread_rand<std::uint64_t>();
      print("x");
    });
  });
  std::set<std::uint64_t> values;
  testing::internal::CaptureStdout();
  for (int i = 0; i < 5; ++i) {
    buffer.commit().wait();
    values.insert(drawn.to_vector()[0]);
  }
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "xxxxx");
  EXPECT_EQ(values.size(), 5U);
}

TEST_F(CommandBuffers, TakeArgumentsOfAnySize) {
  std::array<unsigned, 20'000> table{};
  table.back() = 9;
  const auto last = [](View<unsigned> v, const std::array<unsigned, 20'000>& t) {
    v[0] += t.back();
  };
  launch({}, last, a, table);
  CommandBuffer().encode([&] { launch({}, last, a, table); }).replay(2);
  EXPECT_EQ(a[0], 28U);
}

TEST_F(CommandBuffers, RefuseToWaitWhileEncodingAndThenHoldNothingOfIt) {
  CommandBuffer buffer;
  const auto refuses = [&](const auto& action) {
    const auto work = [&] {
      affine(a, a, 2, 0);
      action();
    };
    return throws<Error>([&] { buffer.encode(work); }, {"inside CommandBuffer::encode"});
  };
  EXPECT_TRUE(refuses(synchronize));
  EXPECT_TRUE(refuses([&] { (void)a.to_vector(); }));
  EXPECT_TRUE(refuses([&] { buffer.commit(); }));
  EXPECT_TRUE(refuses([&] { CommandBuffer().encode([] {}); }));
  EXPECT_EQ(buffer.size(), 0U);
  buffer.encode([&] { a.fill(0); });
  EXPECT_TRUE(throws<Error>([&] { buffer.wait(); }, {"never committed"}));
  EXPECT_TRUE(throws<Error>([&] { buffer.replay(-1); }, {"-1 times"}));
}

}  // namespace
}  // namespace ingot::test
