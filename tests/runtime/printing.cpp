#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <sstream>
#include <tuple>

#include "runtime/work.hpp"

namespace ingot::test {
namespace {

using Printing = Loaded;

std::string output_of(const auto& work) {
  testing::internal::CaptureStdout();
  try {
    work();
  } catch (const Error& error) {
    ADD_FAILURE() << error.what();
  }
  return testing::internal::GetCapturedStdout();
}

std::string kernel_output(const auto& kernel, const Launch& config = {}) {
  return output_of([&] {
    launch(config, kernel);
    synchronize();
  });
}

std::vector<std::string> sorted_lines(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream in(text);
  for (std::string line; std::getline(in, line);) lines.push_back(line);
  std::sort(lines.begin(), lines.end());
  return lines;
}

TEST_F(Printing, PrintfMatchesTheHosts) {
  const auto kernel = [p = static_cast<const void*>(a.data()), n = -42, x = 2.5F] {
    std::printf("%d %5u %-4x| %+ld %llu %zu %hhd %hu\n", n, 7U, 255, INT64_MIN, ~0ULL, sizeof(int),
                static_cast<signed char>(n), static_cast<unsigned short>(n));
    std::printf("%f %.2e %g %a %8.3lf\n", x, 1e300, 0.1, 1.0, -1.0 / 3);
    std::printf("%c %s %.2s %p 100%% %*d %.*f %#o\n", 'q', "text", "text", p, -4, 1, 1, x, 8);
    std::printf("no arguments\n");
    std::printf("%s\n", "what puts would print");
    std::printf("!");
  };
  EXPECT_EQ(kernel_output(kernel), output_of(kernel));
}

TEST_F(Printing, FprintfKeepsToItsStream) {
  testing::internal::CaptureStderr();
  const std::string output = kernel_output([] {
    std::fprintf(stdout, "fine %d\n", 1);
    std::fprintf(stderr, "bad %d\n", 2);
  });
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "bad 2\n");
  EXPECT_EQ(output, "fine 1\n");
}

TEST_F(Printing, PrintChoosesTheFormat) {
  enum class Colour : std::uint8_t { red = 3 };
  const auto kernel = [n = std::int16_t{-3}] {
    println("{} {} {} {} {}", n, UINT64_MAX, std::uint8_t{200}, Colour::red, INT64_MIN);
    println("{} {} {} {}", 0.1F, 0.1, 1e100, half(1.5F));
    print("{} {} {} {}", n < 0, 'x', "text", nullptr);
    println();
    println("{{{}}} 100% %d {}", std::tuple(1, std::pair(2.5F, false), 'c'), std::array{1, 2});
  };
  const std::string expected =
      "-3 18446744073709551615 200 3 -9223372036854775808\n"
      "0.1 0.1 1e+100 1.5\n"
      "true x text 0x0\n"
      "{(1, (2.5, false), c)} 100% %d (1, 2)\n";
  EXPECT_EQ(kernel_output(kernel), expected);
  EXPECT_EQ(output_of(kernel), expected);
}

TEST_F(Printing, LinesDoNotInterleave) {
  const std::string text = kernel_output(
      [] {
        const Index i = thread_position_in_grid().x;
        if (i % 3 != 0) println("thread {} has {}", i, i * i);
      },
      {.groups = 20, .threads = 100});
  std::string expected;
  for (Index i = 0; i < 2000; ++i) {
    if (i % 3 != 0)
      expected += "thread " + std::to_string(i) + " has " + std::to_string(i * i) + "\n";
  }
  EXPECT_EQ(sorted_lines(text), sorted_lines(expected));
}

TEST_F(Printing, AppearsInOrderAtTheWaitEvenIfAKernelFails) {
  const auto say = [](View<unsigned> v, Index i) {
    println("{}", i);
    v[i] = 1;
  };
  EXPECT_EQ(output_of([&] {
              for (Index i = 2; i < 5; ++i) launch({}, say, a, i);
              std::puts("host");
              EXPECT_THROW(a[0], KernelException);
            }),
            "host\n2\n3\n4\n");
}

TEST_F(Printing, AFullBufferDropsMessagesAndCountsThem) {
  const Index messages = 100'000;
  testing::internal::CaptureStderr();
  const std::string text = output_of([&] {
    parallel_for(messages, [](Index i) { println("{} {}", i, i); });
    synchronize();
  });
  const std::string notice = testing::internal::GetCapturedStderr();
  const Index printed = std::count(text.begin(), text.end(), '\n');
  EXPECT_EQ(printed, (1 << 20) / 24);
  EXPECT_THAT(notice,
              HasSubstr(" " + std::to_string(messages - printed) + " messages were dropped"));
  EXPECT_EQ(kernel_output([] { println("again"); }), "again\n");
}

#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wformat"
#pragma clang diagnostic ignored "-Wformat-security"
TEST_F(Printing, BadFormatsAreRefusedBeforeTheKernelRuns) {
  const auto refused = [](const auto& kernel, std::string_view phrase) {
    return throws<CompileError>([&] { launch({}, kernel); }, {phrase});
  };
  const auto format = to_device({'%', 'd', '\0'});
  EXPECT_TRUE(refused([=] { std::printf(format.data(), 1); }, "literal"));
  EXPECT_TRUE(refused([=] { std::printf("%s!", format.data()); }, "literal"));
  EXPECT_TRUE(refused([a = a] { std::printf("%n", a.data()); }, "%n"));
  EXPECT_TRUE(refused([] { std::printf("%d", 1.5); }, "'%d' takes a 32-bit integer"));
  EXPECT_TRUE(refused([] { std::printf("%d", Index{1}); }, "%ld"));
  EXPECT_TRUE(refused([] { std::printf("%d %d", 1); }, "no argument"));
  EXPECT_TRUE(refused([] { std::printf("%d", 1, 2); }, "1 of its 2"));
  EXPECT_TRUE(refused([] { std::printf("%d %", 1); }, "not a conversion"));
}
#pragma clang diagnostic pop

template <std::size_t Count, auto text>
constexpr bool format_compiles =
    requires { typename std::bool_constant<detail::Format<Count>(text()).text != nullptr>; };

static_assert(format_compiles<1, [] { return "{{{}}}"; }>);
static_assert(!format_compiles<2, [] { return "{}"; }>);
static_assert(!format_compiles<1, [] { return "{:x}"; }>);
static_assert(!format_compiles<0, [] { return "{"; }>);

}  // namespace
}  // namespace ingot::test
