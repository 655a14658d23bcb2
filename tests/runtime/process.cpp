// What only a whole process shows. Each test runs a scenario of fixture/scenarios.cpp.

#include <csignal>

#include "runtime/work.hpp"
#include "support/outcome.hpp"

namespace ingot::test {
namespace {

Outcome scenario(const std::string& name, const Strings& settings = {}) {
  return run({"timeout", "100", sibling("fixture_runtime"), name}, settings);
}

/// The output of a scenario that ends well.
std::string output_of(const std::string& name, const Strings& settings = {}) {
  const Outcome outcome = scenario(name, settings);
  EXPECT_EQ(outcome.status, 0) << outcome.output;
  return outcome.output;
}

TEST(Exit, PrintsWhatNobodyWaitedFor) {
  const auto [status, output] = scenario("unwaited");
  EXPECT_EQ(status, 1);
  EXPECT_THAT(output, HasSubstr("last words\n"));
  EXPECT_THAT(output, HasSubstr("nobody waited for"));
  EXPECT_THAT(output, HasSubstr("index 9 is out of bounds for extent 4"));
}

TEST(Exit, FailsWhereverAKernelFailedUnseen) {
  for (const char* name : {"unwaited_elsewhere", "unwaited_replay"}) {
    const Outcome outcome = scenario(name);
    EXPECT_TRUE(fails(outcome, {"nobody waited for", "buffered"})) << name;
  }
  EXPECT_TRUE(fails(scenario("unwaited_at_exit", {"INGOT_DEVICE=cpu"}), {"nobody waited for"}));
}

TEST(Exit, KeepsAStatusOfTheProgramsOwn) { EXPECT_EQ(scenario("unwaited_then_7").status, 7); }

TEST(Exit, IsSilentWithStaticArrays) { EXPECT_EQ(output_of("statics"), ""); }

TEST(Exit, IsSilentWhileDetachedThreadsLaunch) {
  for (int i = 0; i < (device().is_gpu() ? 2 : 8); ++i) EXPECT_EQ(output_of("detached"), "");
}

TEST(Fork, AChildExitsNormallyOrIsToldWhyNot) {
  const std::string output = output_of("fork");
  EXPECT_THAT(output,
              testing::StartsWith("status 0\nIngot cannot be used in a process that was forked"));
  EXPECT_THAT(output, testing::EndsWith("status 0\nparent 2\n"));
}

TEST(Fork, BeforeTheFirstUseLeavesBothFree) {
  EXPECT_EQ(output_of("early_fork"), "1\nstatus 0\n1\n");
}

TEST(Faults, AStrayAccessIsACommandBufferError) {
  const std::string output = output_of("stray");
  EXPECT_THAT(output, testing::StartsWith("CommandBufferError: "));
  EXPECT_THAT(output, HasSubstr(device().name()));
  EXPECT_THAT(output, HasSubstr("illegal memory access"));
  // A GPU's context does not survive, and each later call says so.
  EXPECT_THAT(output, testing::EndsWith(device().is_gpu() ? "5 refused\n" : "0 refused\n"));
}

TEST(Faults, ComeTogetherWithAKernelException) {
  EXPECT_EQ(output_of("composite"), "KernelException\nCommandBufferError\n");
}

TEST(Faults, OfTheHostStayTheHosts) {
  EXPECT_EQ(scenario("host_fault").status, 128 + SIGSEGV);
  EXPECT_EQ(scenario("host_handler").status, 42);
}

TEST(Load, MemoryStaysFlatOverAMillionLaunches) { EXPECT_EQ(output_of("many_launches"), "flat\n"); }
TEST(Load, MemoryStaysFlatOverTenThousandThreads) {
  EXPECT_EQ(output_of("many_threads"), "flat\n");
}

TEST(Settings, AnUnknownDeviceListsTheRealOnes) {
  for (const std::string name : {"tpu", "cuda:64", "cuda:", "CPU"}) {
    const Outcome outcome = scenario("describe", {"INGOT_DEVICE=" + name});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.output, HasSubstr("'" + name + "'"));
    EXPECT_THAT(outcome.output, HasSubstr(device().id() + "  " + device().name()));
  }
}

TEST(Settings, TheDefaultDeviceIsAGpuIfThereIsOne) {
  EXPECT_THAT(output_of("describe", {"INGOT_DEVICE"}), testing::StartsWith(devices().front().id()));
}

TEST(Settings, TheCpuNeverLoadsTheDriver) {
  EXPECT_THAT(output_of("describe", {"INGOT_DEVICE=cpu", "LD_DEBUG=files"}),
              testing::Not(HasSubstr("libcuda")));
}

TEST(Settings, TakeEffect) {
  EXPECT_EQ(output_of("describe",
                      {"INGOT_BATCHING=on", "INGOT_BATCH_OPERATIONS=5", "INGOT_BATCH_COPY_SIZE=2K",
                       "INGOT_BATCHES_IN_FLIGHT=7", "INGOT_CPU_THREADS=3", "INGOT_WAIT=block"}),
            device().id() + " batches 5 2048 7 threads 3 sum 1000000\n");
  EXPECT_THAT(output_of("describe", {"INGOT_BATCHING=off"}), HasSubstr("batches 1 "));
  EXPECT_THAT(scenario("unwaited", {"INGOT_DEBUG_LEVEL=2"}).output,
              HasSubstr("in thread (0, 0, 0)"));
  EXPECT_THAT(output_of("chatter", {"INGOT_PRINT_BUFFER_SIZE=80"}), HasSubstr(" 90 messages"));
}

TEST(Settings, TheThreadCountFollowsTheAffinityMask) {
  EXPECT_THAT(output_of("pinned", {"INGOT_CPU_THREADS"}), HasSubstr("threads 1 "));
}

TEST(Settings, ThePoolGivesMemoryBackUnderPressure) {
  EXPECT_EQ(output_of("pressure", {"INGOT_MEMORY_LIMIT=64M"}), "refused, then worked\n");
  EXPECT_EQ(output_of("cache", {"INGOT_POOL_SIZE=16M"}), "bounded\n");
}

TEST(Settings, BadValuesAreRefusedByName) {
  for (const std::string setting :
       {"INGOT_BATCHING=maybe", "INGOT_BATCH_OPERATIONS=0", "INGOT_CPU_THREADS=4x",
        "INGOT_POOL_SIZE=-1", "INGOT_CACHE_SIZE=99999999999G", "INGOT_WAIT=1",
        "INGOT_PRINT_BUFFER_SIZE=0", "INGOT_DEBUG_LEVEL=3", "INGOT_CPU_PATH=fast"}) {
    const Outcome outcome = scenario("describe", {setting, "INGOT_DEVICE=cpu"});
    EXPECT_EQ(outcome.status, 1) << setting;
    const std::size_t equals = setting.find('=');
    EXPECT_THAT(outcome.output, HasSubstr(setting.substr(0, equals) + " is '" +
                                          setting.substr(equals + 1) + "', but it must be"));
  }
}

}  // namespace
}  // namespace ingot::test
