// Binding the arguments of `call` to the parameters of Metal source.

#include <climits>
#include <span>

#include "support/expect.hpp"

namespace ingot::test {
namespace {

using Floats = std::vector<float>;
using Ints = std::vector<int>;

const Library& library() {
  static const Library compiled = Library::from_metal(R"(
    #include <metal_stdlib>
    using namespace metal;

    kernel void scale(device float *x [[buffer(0)]], constant float &a [[buffer(1)]],
                      uint i [[thread_position_in_grid]]) {
        x[i] *= a;
    }
    kernel void numbers(device float* out, constant half& h, constant bfloat& b, constant char& c,
                        constant uint& u, constant long& l, constant bool& flag) {
      out[0] = h; out[1] = float(b); out[2] = c; out[3] = u; out[4] = l; out[5] = flag;
    }
    struct Shape { char tag; float3 origin; int count; };
    kernel void values(device float* out, constant Shape& shape, constant int* table,
                       constant int3& size, uint i [[thread_position_in_grid]]) {
      out[i] = shape.tag + shape.origin.z + shape.count + table[i] + size.z;
    }
    kernel void sparse(device const int* last [[buffer(3)]], device int* out [[buffer(1)]]) {
      out[0] = last[0];
    }
    kernel void shift(device int* to, device const int* from) {
      for (int i = 0; i < 4; ++i) to[i] = from[i] + 1;
    }
    kernel void quads(device float4* x) { x[0] *= 2; }
    kernel void divide(device int* x, device const int* by, uint i [[thread_position_in_grid]]) {
      const int quotient = x[i] / by[i] + x[i] % by[i];
      if (by[i] != 0) x[i] = quotient;
    }
    kernel void reverse(device int* x, threadgroup short* low [[threadgroup(0)]],
                        threadgroup int* high [[threadgroup(2)]], uint i [[thread_index_in_threadgroup]]) {
      threadgroup int fixed[64];
      low[i] = x[i]; high[i] = 100 * x[i]; fixed[i] = 10000 * x[i];
      threadgroup_barrier(mem_flags::mem_threadgroup);
      x[i] = low[63 - i] + high[63 - i] + fixed[63 - i];
    }
    struct Row { device const int* values; int count; };
    kernel void follow(device int* out, constant Row& first, device const Row* others) {
      out[0] = first.values[first.count - 1] + others[0].values[others[0].count - 1];
    }
    kernel void positions(device uint* out, uint3 grid [[thread_position_in_grid]],
                          ushort2 local [[thread_position_in_threadgroup]],
                          uint3 size [[threads_per_grid]], uint3 groups [[threadgroups_per_grid]],
                          ushort lane [[thread_index_in_simdgroup]],
                          uint simds [[simdgroups_per_threadgroup]]) {
      out[(grid.z * size.y + grid.y) * size.x + grid.x] =
          local.x + 10 * local.y + 100 * lane + 10000 * simds + 100000 * groups.z;
    })");
  return compiled;
}

template <class... Args>
testing::AssertionResult refused(const char* name, std::initializer_list<std::string_view> phrases,
                                 const Args&... args) {
  return throws<LaunchError>([&] { call(library().function(name), {}, args...); }, phrases);
}

TEST(MetalCall, TheIntegerTwoBecomesAFloat) {
  const auto x = ones<float>(256);
  call(library().function("scale"), {.threads = 256}, x, 2);
  EXPECT_EQ(x.to_vector(), Floats(256, 2));
}

TEST(MetalCall, AConstantBufferIsAValueOrAnArray) {
  const auto x = ones<float>(4);
  const LibraryFunction scale = library().function("scale");
  call(scale, {.threads = 2}, x.slice(1, 3), to_device(Floats{9, 3}).slice(1, 2));
  call_tuple(scale, {.threads = 2}, std::tuple(x.view(), std::true_type(), 0.5));
  EXPECT_EQ(x.to_vector(), (Floats{0.5F, 1.5F, 3, 1}));
}

TEST(MetalCall, ConvertsNumbersThatFit) {
  const auto out = zeros<float>(6);
  call(library().function("numbers"), {}, out, 0.5, 3, -4L, 5.0, half(6), true);
  EXPECT_EQ(out.to_vector(), (Floats{0.5F, 3, -4, 5, 6, 1}));
  EXPECT_TRUE(refused("numbers", {"argument 2", "half", "range"}, out, 1e6, 0, 0, 0, 0, 0));
  EXPECT_TRUE(refused("numbers", {"argument 4", "128"}, out, 0, 0, 128, 0, 0, 0));
  EXPECT_TRUE(refused("numbers", {"argument 5", "-1"}, out, 0, 0, 0, -1, 0, 0));
  EXPECT_TRUE(refused("numbers", {"argument 6", "whole"}, out, 0, 0, 0, 0, 0.5, 0));
  EXPECT_TRUE(refused("numbers", {"argument 7", "true or false"}, out, 0, 0, 0, 0, 0, 2));
}

TEST(MetalCall, PassesStructsAndShortArraysAsBytes) {
  struct Shape {
    char tag;
    alignas(16) std::array<float, 4> origin;
    int count;
  };
  const Shape shape{1, {0, 0, 20}, 300};
  const std::array table{4000, 5000};
  const std::array size{0, 0, 60000};
  const auto out = zeros<float>(2);
  call(library().function("values"), {.threads = 2}, out, shape, table, size);
  EXPECT_EQ(out.to_vector(), (Floats{64321, 65321}));
  EXPECT_TRUE(refused("values", {"Shape", "48 bytes", "layout"}, out, size, table, size));
  EXPECT_TRUE(refused("values", {"argument 3", "32-bit floats"}, out, shape, shape.origin, size));
  EXPECT_TRUE(refused("values", {"argument 4", "int3"}, out, shape, table, 1));
}

TEST(MetalCall, UnusedIndicesMayBeSkippedOrFilled) {
  const auto out = zeros<int>(1);
  call(library().function("sparse"), {}, out, full(5, 1));
  EXPECT_EQ(out.to_vector(), Ints{5});
  call(library().function("sparse"), {}, nullptr, out, nullptr, full(6, 1));
  EXPECT_EQ(out.to_vector(), Ints{6});
  EXPECT_TRUE(refused("sparse", {"takes 2", "given 3", "[[buffer(3)]]"}, out, out, out));
  EXPECT_TRUE(refused("sparse", {"given 5"}, out, out, out, out, out));
}

TEST(MetalCall, RefusesMismatches) {
  const auto x = ones<float>(8);
  Floats host(1);
  EXPECT_TRUE(refused("scale", {"takes 2", "given 1"}, x));
  EXPECT_TRUE(refused("scale", {"argument 1", "device float* x", "pass an array"}, 2, x));
  EXPECT_TRUE(refused("shift", {"argument 2", "Pass an array"}, ones<int>(4), 2));
  EXPECT_TRUE(refused("scale", {"64-bit floats"}, ones<double>(1), 2));
  EXPECT_TRUE(refused("scale", {"32-bit integers"}, ones<int>(1), 2));
  EXPECT_TRUE(refused("scale", {"gaps"}, x.reshape(2, 4).slice(1, 0, 2), 2));
  EXPECT_TRUE(refused("scale", {"host memory"}, host.data(), 2));
  EXPECT_TRUE(refused("quads", {"float4", "aligned"}, x.slice(1, 5)));
  call(library().function("quads"), {}, x.slice(4, 8));
  EXPECT_EQ(x.to_vector(), (Floats{1, 1, 1, 1, 2, 2, 2, 2}));
}

TEST(MetalCall, RefusesAViewThatIsLargerThanItsArray) {
  Floats host(8, 1);
  const auto part = wrap(std::span(host).first(4));
  const auto scale = [&] {
    call(library().function("scale"), {.threads = 8}, View(host.data(), 8), 2);
  };
  EXPECT_TRUE(throws<Error>(scale, {"reaches outside"}));
  EXPECT_EQ(host, Floats(8, 1));
}

TEST(MetalCall, BuffersMayOverlap) {
  const auto x = zeros<int>(5);
  call(library().function("shift"), {}, zeros<int>(4), x);
  call(library().function("shift"), {}, x.slice(1, 5), x);
  EXPECT_EQ(x.to_vector(), (Ints{0, 1, 2, 3, 4}));
}

TEST(MetalCall, NoDivisionFails) {
  const auto x = to_device(Ints{7, 7, -7, 7, INT_MIN});
  call(library().function("divide"), {.threads = 5}, x, to_device(Ints{0, 2, 2, -1, -1}));
  EXPECT_EQ(x.to_vector(), (Ints{7, 4, -4, -7, INT_MIN}));
}

TEST(MetalCall, SizesThreadgroupParameters) {
  const LibraryFunction reverse = library().function("reverse");
  EXPECT_EQ(reverse.threadgroup_memory(), 256);
  const Ints values = tabulate(64, [](Index i) { return static_cast<int>(i); });
  for (const ThreadgroupMemory& sizes :
       {ThreadgroupMemory(128, 256), ThreadgroupMemory(128, 0, 256)}) {
    const auto x = to_device(values);
    call(reverse, {.threads = 64, .threadgroup_memory = sizes}, x);
    EXPECT_EQ(x.to_vector(),
              tabulate(64, [](Index i) { return static_cast<int>(63 - i) * 10101; }));
  }
  EXPECT_TRUE(
      throws<LaunchError>([&] { call(reverse, {.threadgroup_memory = 128}, to_device(values)); },
                          {"threadgroup_memory has 1"}));
}

TEST(MetalCall, RefusesSizesThatNoParameterTakes) {
  const auto x = zeros<int>(64);
  EXPECT_TRUE(throws<LaunchError>(
      [&] { call(library().function("reverse"), {.threadgroup_memory = {128, 0, 256, 16}}, x); },
      {"2 [[threadgroup]] parameters", "has 4 sizes"}));
  EXPECT_TRUE(throws<LaunchError>(
      [&] { call(library().function("shift"), {.threadgroup_memory = 16}, x, x); },
      {"0 [[threadgroup]] parameters"}));
}

TEST(MetalCall, ConstElementsAreOnlyForReading) {
  const LibraryFunction shift = library().function("shift");
  const auto to = zeros<int>(4);
  const auto from = full(1, 4);
  const View<const int> fixed = from;
  EXPECT_TRUE(
      throws<LaunchError>([&] { call(shift, {}, fixed, to); }, {"argument 1", "not const"}));
  EXPECT_TRUE(throws<LaunchError>([&] { call(shift, {}, fixed.data(), to); }, {"not const"}));
  call(shift, {}, to, fixed);
  EXPECT_EQ(to.to_vector(), Ints(4, 2));
}

TEST(MetalCall, FollowsPointersInStructsAndResources) {
  struct Row {
    const int* values;
    int count;
  };
  const auto out = zeros<int>(1);
  {
    const auto first = to_device(Ints{1, 2});
    const auto second = to_device(Ints{10, 20, 30});
    call(library().function("follow"), {.resources = {second}}, out, Row{first.data(), 2},
         to_device(std::vector{Row{second.data(), 3}}));
  }
  EXPECT_EQ(out.to_vector(), Ints{32});
}

TEST(MetalCall, GivesPositions) {
  const auto out = zeros<unsigned>(3 * 5 * 16);
  call(library().function("positions"), {.groups = {2, 1, 3}, .threads = {8, 5}}, out);
  EXPECT_EQ(out.to_vector(), tabulate(out.size(), [](Index i) {
              const Index x = i % 8;
              const Index y = i / 16 % 5;
              return static_cast<unsigned>(x + (10 * y) + (100 * (((y * 8) + x) % 32)) + 320000);
            }));
}

TEST(MetalCall, OneLibraryRunsOnEveryDevice) {
  const Device original = device();
  for (const Device& each : devices()) {
    set_device(each);
    const auto x = ones<float>(2);
    call(library().function("scale"), {.threads = 2}, x, 4);
    EXPECT_EQ(x.to_vector(), Floats(2, 4));
  }
  set_device(original);
}

TEST(MetalCall, ListsParameters) {
  using enum LibraryParameter::Kind;
  EXPECT_EQ(library().functions().size(), 10);
  EXPECT_EQ(library().function("scale").parameters(),
            (std::vector<LibraryParameter>{{"x", pointer, 8, "device float*", 0},
                                           {"a", floating, 4, "constant float&", 1}}));
  EXPECT_EQ(library().function("sparse").parameters().front().name, "out");
  EXPECT_TRUE(throws<Error>([] { return library().function("scael"); }, {"'scael'", "scale"}));
}

}  // namespace
}  // namespace ingot::test
