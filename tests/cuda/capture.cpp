#include <optional>

#include "cuda/beside_cuda.hpp"

namespace ingot::test {
namespace {

using Capture = BesideCuda;
using CaptureKernels = BesideCudaKernels;

/// Allocates, pins, loads, launches, waits and frees, which a capture forbids its neighbours.
void do_everything(int round) {
  const Queue queue;
  const OnQueue on(queue);
  const auto a = full(round, 1'000'000 + round);
  std::vector<int> host(5000);
  parallel_for(1, [](Index, View<int> v, int) { v[0] = 0; }, wrap(host), specialize(round));
  CommandBuffer().encode([&] { a.fill(round + 1); }).commit().wait();
  EXPECT_EQ(a.to_vector().back(), round + 1);
  EXPECT_GT(device().memory().total, 0U);
  (void)profile([&] { a.fill(0); });
  device().synchronize();
  device().trim();
}

TEST_F(Capture, ElsewhereLeavesIngotWorkingInEveryMode) {
  const Stream stream;
  const Buffer theirs(4);
  for (const Graph::Mode mode : {Graph::global, Graph::thread_local_only, Graph::relaxed}) {
    const auto work = [&] {
      stream.fill(theirs.data(), mode + 7, 4);
      do_everything(2 * mode);
      std::thread(do_everything, (2 * mode) + 1).join();
    };
    Graph(stream, work, mode).launch();
    EXPECT_THAT(theirs.read(stream), Each(mode + 7));
    int kept = Graph::global;
    cu("cuThreadExchangeStreamCaptureMode", &kept);
    EXPECT_EQ(kept, Graph::global);
  }
}

TEST_F(Capture, OnAnAdoptedStreamLeavesOtherThreadsWorking) {
  const Stream stream;
  const OnQueue on(stream.adopt());
  const auto before = full(3, 100);  // Ingot never learns that this has ended.
  const Graph graph(stream, [&] {
    std::thread([&] {
      EXPECT_THAT(before.to_vector(), Each(3));
      do_everything(10);
    }).join();
    before.fill(4);
  });
  graph.launch();
  EXPECT_THAT(before.to_vector(), Each(4));
}

TEST_F(Capture, MayBeginWhileAnotherThreadWaitsForTheStream) {
  const Stream stream;
  const OnQueue on(stream.adopt());
  const auto a = zeros<int>(100, Storage::shared);
  const auto b = zeros<int>(100);
  const Obstacle obstacle(stream);
  a.fill(3);
  std::thread for_an_element([&] { EXPECT_EQ(a[0], 3); });
  std::thread for_the_device([] { device().synchronize(); });
  std::this_thread::sleep_for(a_while / 4);
  const Graph graph(stream, [&] {
    b.fill(4);
    std::this_thread::sleep_for(a_while / 4);
    obstacle.lift();
    for_an_element.join();
    for_the_device.join();
  });
  graph.launch();
  EXPECT_THAT(b.to_vector(), Each(4));
}

TEST_F(Capture, ComesAndGoesWhileAnotherThreadUsesAndDropsArrays) {
  const Stream stream;
  const OnQueue on(stream.adopt());
  const auto read = zeros<int>(100);
  const auto captured = zeros<int>(100);
  std::atomic<std::shared_ptr<Array<int>>> handed;
  std::atomic<bool> done = false;
  std::thread other([&] {
    while (!done) {
      EXPECT_LT(read.to_vector()[0], 300);
      handed.store({});
    }
  });
  for (int round = 0; round < 300; ++round) {
    read.fill(round);
    handed = std::make_shared<Array<int>>(full(1, 100));
    EXPECT_NO_THROW(Graph(stream, [&] { captured.fill(round); }).launch());
  }
  done = true;
  other.join();
  EXPECT_THAT(captured.to_vector(), Each(299));
}

TEST_F(Capture, NeitherDroppingItsQueueNorFollowingAnotherCaptureWaits) {
  const Stream first;
  const Stream second;
  const auto a = zeros<int>(100);
  const auto b = zeros<int>(100);
  std::optional<OnQueue> on(std::in_place, first.adopt());
  Graph(first, [&] { b.fill(0); }).launch();
  const Queue other = second.adopt();
  device().synchronize();
  const Obstacle obstacle(first);
  a.fill(2);
  std::optional<Graph> graph;
  const Graph outer(
      first,
      [&] {
        graph.emplace(second, [&] {
          const OnQueue there(other);
          copy(a, b);
        });
        on.reset();
      },
      Graph::relaxed);
  graph->launch();
  EXPECT_TRUE(obstacle.stands());
  obstacle.lift();
  second.wait();
  EXPECT_THAT(b.to_vector(), Each(2));
}

TEST_F(Capture, TakesFillsCopiesUploadsAndCommandBuffers) {
  const Stream stream;
  const OnQueue on(stream.adopt());
  const auto a = zeros<int>(4, 1000);
  const auto shared = zeros<int>(1000, Storage::shared);
  CommandBuffer recorded;
  recorded.encode([&] { a.select(0, 3).fill(9); });
  const Graph graph(stream, [&] {
    copy(full(5, 1000), a.select(0, 0));
    copy(std::vector(1000, 6), a.select(0, 1));
    copy(a.select(0, 0), shared);
    copy(shared, a.select(0, 2));
    recorded.commit();
  });
  EXPECT_THAT(a.to_vector(), Each(0));
  for (int run = 0; run < 2; ++run) {
    a.fill(0);
    graph.launch();
    EXPECT_EQ(a.to_vector(),
              tabulate(4000, [](Index i) { return std::array{5, 6, 5, 9}[i / 1000]; }));
  }
}

TEST_F(Capture, KeepsArraysUntilTheGraphIsDestroyed) {
  const Stream stream;
  const OnQueue on(stream.adopt());
  const auto out = zeros<int>(1000);
  const std::size_t before = device().memory().live;
  std::optional<Graph> graph;
  {
    const auto input = full(8, 1000);
    graph.emplace(stream, [&] { copy(input, out); });
  }
  const auto next = full(1, 1000);
  device().trim();
  graph->launch();
  EXPECT_THAT(out.to_vector(), Each(8));
  EXPECT_THAT(next.to_vector(), Each(1));
  const std::size_t one_array = (device().memory().live - before) / 2;
  graph.reset();
  EXPECT_TRUE(live_bytes_come_to(before + one_array));
}

TEST_F(Capture, ReusesItsTemporariesButNotItsInputs) {
  const Stream stream;
  const Queue other;
  const OnQueue on(stream.adopt());
  constexpr Index n = 1 << 16;
  const auto out = zeros<int>(50, n);
  const std::size_t before = device().memory().live;
  const Graph graph(stream, [&] {
    {
      const Array<int> input(n);
      const OnQueue outside(other);
      input.fill(-1);
      set_global_queue(stream.adopt());
      copy(input, out.select(0, 0));
    }
    for (int row = 1; row < 50; ++row) copy(full(row, n), out.select(0, row));
  });
  EXPECT_LT(device().memory().live - before, 3 * n * sizeof(int));
  graph.launch(2);
  EXPECT_EQ(out.to_vector(),
            tabulate(50 * n, [](Index i) { return i < n ? -1 : static_cast<int>(i / n); }));
}

TEST_F(Capture, FollowsEarlierWorkOfOtherQueuesWithoutWaiting) {
  const Stream busy;
  const Stream stream;
  const Queue earlier = busy.adopt();
  const auto a = zeros<int>(100);
  const auto b = zeros<int>(100);
  const OnQueue on(stream.adopt());
  Graph(stream, [&] { b.fill(0); }).launch();
  device().synchronize();
  const Obstacle obstacle(busy);
  {
    const OnQueue there(earlier);
    a.fill(2);
  }
  const Graph graph(stream, [&] { copy(a, b); });
  graph.launch();
  EXPECT_TRUE(obstacle.stands());
  obstacle.lift();
  EXPECT_THAT(b.to_vector(), Each(2));
}

TEST_F(Capture, RefusesWhatCannotJoinAndGoesOn) {
  const Stream stream;
  const Queue own = global_queue();
  const OnQueue on(stream.adopt());
  const auto a = zeros<float>(10);
  const auto shared = zeros<int>(10, Storage::shared);
  std::vector<int> host(10);
  const auto wrapped = wrap(host);
  CommandBuffer buffer;
  buffer.encode([&] { a.fill(0); }).commit();
  const auto refused = [](auto action, const char* phrase) {
    EXPECT_THAT(action, testing::ThrowsMessage<Error>(testing::HasSubstr(phrase)));
  };
  const Graph graph(stream, [&] {
    a.fill(1);
    shared.fill(2);
    refused([] { synchronize(); }, "being captured");
    refused([] { device().synchronize(); }, "being captured");
    refused([] { (void)global_queue().done(); }, "being captured");
    refused([] { (void)profile([] {}); }, "being captured");
    refused([&] { buffer.wait(); }, "being captured");
    refused([&] { (void)a.to_vector(); }, "being captured");
    refused([&] { (void)to_device(a, Device()); }, "being captured");
    refused([&] { Tandem(1).fill(a); }, "random numbers");
    refused([&] { parallel_for(1, [=](Index) { a[0] = thread_rand<float>(); }); }, "same random");
    refused([&] { parallel_for(1, [](Index) { std::printf("here\n"); }); }, "it prints");
    refused([&] { wrapped.fill(1); }, "wrapped host memory");
    refused([&] { (void)int{shared[0]}; }, "has not run");
    const OnQueue outside(own);
    refused([&] { (void)a.to_vector(); }, "has not run");
  });
  graph.launch();
  EXPECT_THAT(a.to_vector(), Each(1));
  EXPECT_EQ(shared[0], 2);
}

TEST_F(Capture, ThatTheProgramSpoiledIsAnErrorAndNoLoss) {
  const Stream stream;
  const OnQueue on(stream.adopt());
  const auto a = zeros<int>(10);
  const auto spoil = [&] {
    EXPECT_NE(try_cu("cuStreamQuery", stream.get()), 0);
    EXPECT_EQ(stream.adopt(), global_queue());
    EXPECT_THAT([&] { a.fill(1); },
                testing::ThrowsMessage<Error>(testing::HasSubstr("invalidated")));
  };
  EXPECT_THROW(Graph(stream, spoil), std::runtime_error);
  a.fill(2);
  EXPECT_THAT(a.to_vector(), Each(2));
}

TEST_F(Capture, OutlivesTheQueueAndTheWrapsOfACall) {
  const Stream stream;
  const Buffer theirs(10);
  const auto call = [&](int value) {
    const OnQueue on(stream.adopt());
    copy(full(value, 10), wrap_device(theirs.view()));
  };
  call(1);
  const Graph graph(stream, [&] { call(2); });
  call(3);
  EXPECT_THAT(theirs.read(stream), Each(3));
  graph.launch();
  EXPECT_THAT(theirs.read(stream), Each(2));
}

TEST_F(CaptureKernels, OrdersTheStreamsThatTheProgramForks) {
  const Stream main;
  const Stream side;
  const Queue first = main.adopt();
  const Queue second = side.adopt();
  const auto a = zeros<unsigned>(1);
  void* event = nullptr;
  cu("cuEventCreate", &event, 2U);
  const auto order = [&](const Stream& earlier, const Stream& later) {
    cu("cuEventRecord", event, earlier.get());
    cu("cuStreamWaitEvent", later.get(), event, 0U);
  };
  const auto churn = [](unsigned x, int rounds) {
    for (int i = 0; i < rounds; ++i) x = (x * 1664525U) + 1013904223U + (x >> 7U);
    return x;
  };
  const Graph graph(main, [&] {
    order(main, side);
    launch({.queue = first}, [=] { a[0] = churn(a[0], 1'000'000); });
    launch({.queue = second}, [=] { a[0] += 1; });
    order(side, main);
  });
  graph.launch();
  main.wait();
  EXPECT_EQ(a.to_vector()[0], churn(0, 1'000'000) + 1);
  cu("cuEventDestroy_v2", event);
}

TEST_F(CaptureKernels, ReplaysReductionsScansAndProducts) {
  const Stream stream;
  const OnQueue on(stream.adopt());
  constexpr Index n = 300'000;
  const auto x = ones<int>(n);
  const auto running = zeros<int>(n);
  const auto columns = zeros<int>(3);
  const auto m = ones<float>(64, 64);
  const Graph graph(stream, [&] {
    x += 1;
    running.assign(inclusive_scan(x));
    columns.assign(sum(x.reshape(n / 3, 3), 0));
    m.assign(matmul(m, m) / 32);
  });
  graph.launch(3);
  EXPECT_EQ(running.to_vector(), tabulate(n, [](Index i) { return 4 * static_cast<int>(i + 1); }));
  EXPECT_THAT(columns.to_vector(), Each(4 * n / 3));
  EXPECT_THAT(m.to_vector(), Each(128));
}

TEST_F(CaptureKernels, GivesEachLaunchOfTheGraphAnEmptyHeap) {
  const Stream stream;
  const OnQueue on(stream.adopt());
  const auto sums = zeros<Index>(100);
  const Graph graph(stream, [&] {
    parallel_for(100, [=](Index i) {
      auto* left = new Index[1 << 17];  // NOLINT: together, they fill more than a third of it.
      left[i] = i;
      sums[i] += left[i];
    });
  });
  graph.launch(5);
  EXPECT_EQ(sums.to_vector(), tabulate(100, [](Index i) { return 5 * i; }));
}

TEST_F(CaptureKernels, ReportsTheFailureOfEachLaunchOfTheGraph) {
  const Stream stream;
  const auto a = zeros<int>(10);
  const Graph graph(
      stream, [&] { parallel_for({.queue = stream.adopt()}, 11, [=](Index i) { a[i] = 1; }); });
  for (int run = 0; run < 2; ++run) {
    graph.launch();
    stream.wait();
    EXPECT_TRUE(throws<KernelException>([] {}, {"10"}));
    synchronize();
  }
}

}  // namespace
}  // namespace ingot::test
