// Runs the generated kernels on the current device and compares each with the model. GoogleTest's
// own options choose kernels (--gtest_filter='*/17') and share them out (GTEST_TOTAL_SHARDS).

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include <ingot/ingot.hpp>

#include "fuzz/kernel.hpp"
#include "fuzz/model.hpp"
#include "support/expect.hpp"

namespace fuzz {
namespace {

using namespace ingot;

std::map<u64, Kernel>& kernels() {
  static std::map<u64, Kernel> by_seed;
  return by_seed;
}

std::vector<u64> seeds() {
  std::vector<u64> all;
  for (const auto& [seed, kernel] : kernels()) all.push_back(seed);
  return all;
}

using GeneratedKernel = testing::TestWithParam<u64>;

TEST_P(GeneratedKernel, AgreesWithTheModel) {
  static const Array<u32> in = to_device(test::tabulate(input_size, input_word));
  static const Array<u8> bytes = to_device(test::tabulate(input_size, input_byte));
  const Program program = generate(GetParam());
  SCOPED_TRACE(program.source("kernel"));
  const auto [expected, fails] = program.expected();

  const auto& [groups, threads] = program.geometry;
  const Array<u32> out = to_device(std::vector<u32>(expected.size(), initial_output));
  // Checks split the control flow, so kernels without them give the compiler other shapes.
  const auto run = [&] {
    launch({.groups = {groups[0], groups[1], groups[2]},
            .threads = {threads[0], threads[1], threads[2]},
            .options = {.bounds_checks = GetParam() % 3 == 0}},
           kernels().at(GetParam()), View<const u32>(in.view()), View<const u8>(bytes.view()),
           out.view(), program.parameter);
    synchronize();
  };
  if (fails) {
    EXPECT_THROW(run(), KernelException);
  } else {
    run();
  }
  const std::vector<u32> got = out.to_vector();

  const auto [wrong, right] = std::mismatch(got.begin(), got.end(), expected.begin());
  ASSERT_TRUE(wrong == got.end()) << "out[" << wrong - got.begin() << "] is " << *wrong
                                  << " and should be " << *right;
}

INSTANTIATE_TEST_SUITE_P(Seeds, GeneratedKernel, testing::ValuesIn(seeds()),
                         testing::PrintToStringParamName());

}  // namespace

bool add_kernels(u64 first_seed, std::initializer_list<Kernel> list) {
  for (const Kernel kernel : list) kernels()[first_seed++] = kernel;
  return true;
}

}  // namespace fuzz
