// What Metal adds to C++.

#include "probe.hpp"
#include "support/expect.hpp"

namespace ingot::test {
namespace {

std::vector<std::string> names_in(const Library& library) {
  std::vector<std::string> names;
  for (const LibraryFunction& function : library.functions()) names.push_back(function.name());
  return names;
}

/// What the function leaves in its one buffer.
int result_of(const LibraryFunction& function) {
  const auto out = zeros<int>(1);
  call(function, {}, out);
  return out.to_vector()[0];
}

TEST(MetalAddressSpaces, ChooseOverloadsAndSpecializations) {
  expect_yields(R"(
    int space(thread const int*) { return 1; }
    int space(device const int*) { return 2; }
    int space(constant int*) { return 3; }
    int space(threadgroup const int*) { return 4; }
    template <class T> int generic(thread T&) { return 1; }
    template <class T> int generic(device T&) { return 2; }
    template <class T> struct Pointee {};
    template <class T> struct Pointee<thread T*> { enum { space = 1 }; };
    template <class T> struct Pointee<device T*> { enum { space = 2 }; using type = T; };
    template <class Pointer> int deduced(Pointer) { return Pointee<Pointer>::space; }
    int last(constant const int row[3]) { return row[2]; }
    int corner(device int rows[][2], threadgroup int[4]) { return rows[1][1]; })",
                "int own = 0; threadgroup int shared[4]; device int* far = (device int*)memory;"
                "far[3] = n[9];",
                {{"int4(space(&own), space(far), space(n), space(shared))", {1, 2, 3, 4}},
                 {"int2(generic(own), generic(*far))", {1, 2}},
                 {"int2(deduced(&own), deduced(far))", {1, 2}},
                 {"is_same_v<Pointee<device int*>::type, int>", {1}},
                 {"is_same_v<remove_addrspace_t<device int>, int>", {1}},
                 {"last(n + 5)", {7}},
                 {"corner((device int (*)[2])far, shared)", {9}},
                 {"*reinterpret_cast<device int*>(reinterpret_cast<ulong>(far) + 12)", {9}}});
}

TEST(MetalAddressSpaces, StructsAreCopiedAndCalledAnywhere) {
  expect_yields(R"(
    struct Pair { int a, b; int sum() const { return a + b; } };
    constant Pair table[] = {{1, 2}, {30, 40}};
    constant float2 fallback = float2(7, 8);)",
                R"(
    device Pair* far = (device Pair*)memory;
    threadgroup Pair shared;
    threadgroup array<int, 2> list;
    *far = table[n[1]];
    shared = *far;
    const Pair own = shared;
    threadgroup int* second = &list[1];
    *second = n[6];
    constexpr constant int local[] = {4, 5};
    device float2* vectors = (device float2*)memory + 8;)",
                {{"int4(own.sum(), far->sum(), shared.sum(), table[0].sum())", {70, 70, 70, 3}},
                 {"list[1] + local[n[1]]", {11}},
                 {"n[0] ? *vectors : fallback", {7, 8}},
                 {"n[1] ? *vectors : fallback", {0, 0}}});
}

TEST(MetalAddressSpaces, QualifyMethods) {
  expect_yields(R"(
    template <class T> struct Box {
      T items[2];
      constexpr Box(T x) thread : items{x, x} {}
      constexpr Box(T x) constant : items{x, x} {}
      Box() threadgroup {}
      T first() const thread { return items[0]; }
      T first() const device { return items[0]; }
      int where(int) const thread { return 1; }
      int where(int) const device { return 2; }
      int where(int more) const constant { return 3 + more; }
      operator float() const thread { return 1; }
      operator float() const device { return 2; }
      thread T& operator[](int i) thread { return items[i]; }
      threadgroup T& operator[](int i) threadgroup { return items[i]; }
    };
    constant Box<int> fixed(5);)",
                "Box<int> own(n[4]); device auto& far = *(device Box<int>*)memory;"
                "threadgroup Box<int> shared; threadgroup int& item = shared[1]; item = n[8];",
                {{"int3(own.first(), far.first(), fixed.items[1])", {4, 0, 5}},
                 {"int3(own.where(0), far.where(0), fixed.where(10))", {1, 2, 13}},
                 {"float2(float(own), float(far))", {1, 2}},
                 {"own[0] + shared[1]", {12}}});
}

TEST(MetalAddressSpaces, ThreadgroupVariablesAreShared) {
  const Library library = metal(R"(
    #define DECLARE(name) threadgroup int name[64]
    threadgroup int everywhere;
    template <class T, int N> kernel void mirror(device T* out, uint i [[thread_position_in_threadgroup]]) {
      DECLARE(a);
      alignas(64) threadgroup T b[2][N / 2], total, *cursor = b[1];
      volatile threadgroup int ones[N] = {1, 1};
      a[i] = i;
      b[i % 2][i / 2] = 100 * i;
      if (i == 5) total = everywhere = 10000;
      threadgroup_barrier(mem_flags::mem_threadgroup | mem_flags::mem_device);
      out[i] = a[N - 1 - i] + cursor[i / 2] + total + everywhere + ones[i] + ulong(b) % 64;
    }
    template [[host_name("mirror")]] kernel void mirror<int, 64>(device int*, uint);)");
  const auto out = zeros<int>(64);
  call(library.function("mirror"), {.groups = 1, .threads = 64}, out);
  EXPECT_EQ(out.to_vector(), tabulate(64, [](Index i) {
              return static_cast<int>(63 - i + 100 * (i | 1) + 20000 + (i < 2 ? 1 : 0));
            }));
}

TEST(MetalLanguage, ItsAttributesAndNewerKeywordsAreOrdinaryNames) {
  expect_yields(R"(
    struct Arguments { int buffer [[id(0)]]; int sampler; };
    int concept(int requires, uint thread_position_in_grid [[thread_position_in_grid]]) {
      return requires + thread_position_in_grid;
    }
    template <int (*step)(int, uint)> int twice(int x) { return step(step(x, 1), 1); }
    template <class T> T sign(T, T) { return 42; }
    #define COUNT 4)",
                R"metal(
    const int local = n[2], global = n[3], mesh = 1, half_way = 0;
    Arguments arguments{local, global};
    int sum = 0;
    #pragma unroll(COUNT)
    for (int i = 0; i < COUNT; ++i) sum += n[i];
    _Pragma("clang loop unroll(full)") for (int i = 0; i < 2; ++i) sum += n[i];
    volatile coherent(device) device uchar* bytes = memory;)metal",
                {{"arguments.buffer * arguments.sampler * mesh + half_way", {6}},
                 {"twice<concept>(n[5])", {7}},
                 {"sum + *bytes", {7}},
                 {"sign(1.0f, 2.0f)", {42}}});
}

TEST(MetalLanguage, HasApplesInternalNamesThatLibrariesUse) {
  expect_yields(R"(
    #include <metal_logging>
    #include <simd/simd.h>
    #pragma METAL internals : enable
    namespace metal {
    METAL_FUNC bfloat exp2(bfloat x) { return bfloat(__metal_exp2(float(x), __METAL_MAYBE_FAST_MATH__)); }
    }
    #pragma METAL internals : disable
    constant os_log logger("tests", "names");)",
                R"(logger.log_debug("%d", n[0]); const uniform<int> count = make_uniform(n[3]);)",
                {{"float2(exp2(bfloat(f[3])), sizeof(exp2(1.0bf)))", {8, 2}},
                 {"__metal_simd_sum(count) + __metal_get_simdgroup_size(ushort())", {35}},
                 {"_disjunction<false_type, is_same<int, int>>::value", {1}},
                 {"matrix_float2x2(2) * vector_float2(1, count)", {2, 6}}});
}

TEST(MetalKernels, AreNamedInEveryStyle) {
  const Library library = metal(R"(
    template <class T, int N = 1, enable_if_t<N < 9, bool> = true>
    [[kernel, max_total_threads_per_threadgroup(32 * N)]] void put(device T* out [[buffer(N)]]) { *out = N; }
    template <class T> kernel void deduced(device T* out) { *out = sizeof(T); }
    #define INSTANTIATE(name, ...) \
      template [[host_name("put_" #name)]] [[kernel]] decltype(put<__VA_ARGS__>) put<__VA_ARGS__>;
    INSTANTIATE(two, int, 2)
    typedef decltype(put<int>) put_t;
    template [[host_name("put_three")]] kernel put_t put<int, 3>;
    template [[host_name("four")]] kernel void deduced(device int*);
    template <> [[host_name("five")]] kernel void deduced<uint>(device uint* out) { *out = 5; }
    [[host_name("six")]] kernel void renamed(device int* out) { *out = 6; }
    namespace outer::inner { [[kernel]] void seven(device int* out) { *out = 7; } }
    kernel void transpose(device int* out) { *out = 8; })");
  const std::vector<std::string> names = {"put_two", "put_three",           "four",     "five",
                                          "six",     "outer::inner::seven", "transpose"};
  ASSERT_EQ(names_in(library), names);
  for (int i = 0; i < std::ssize(names); ++i)
    EXPECT_EQ(result_of(library.function(names[i])), i + 2);
  EXPECT_EQ(library.function("put_three").parameters()[0].index, 3);
  EXPECT_EQ(library.function("put_two").max_threads(), 64);
}

TEST(MetalKernels, ParametersWithoutAnIndexTakeTheFirstFreeOne) {
  const Library library = metal(R"(
    struct Range { int first, count; };
    kernel void k(device vec<half, 4>* a, const constant Range& b [[buffer(2 - 1)]], device uint*,
                  constant int (&d)[3]) {})");
  std::vector<std::string> listed;
  for (const LibraryParameter& parameter : library.function("k").parameters()) {
    listed.push_back(std::to_string(parameter.index) + " " + parameter.type + " " + parameter.name);
  }
  EXPECT_EQ(listed, (std::vector<std::string>{"0 device half4* a", "1 constant Range& b",
                                              "2 device uint* ", "3 constant int[3]& d"}));
}

TEST(MetalKernels, GetEveryPosition) {
  const Library library = metal(R"(
    kernel void where(device uint* out, uint3 grid [[thread_position_in_grid]],
        ushort2 local [[thread_position_in_threadgroup]], uint2 group [[threadgroup_position_in_grid]],
        uint3 threads [[threads_per_grid]], ushort2 size [[threads_per_threadgroup]],
        uint2 dispatched [[dispatch_threads_per_threadgroup]], uint groups [[threadgroups_per_grid]],
        ushort index [[thread_index_in_threadgroup]], uint lane [[thread_index_in_simdgroup]],
        uint simdgroup [[simdgroup_index_in_threadgroup]], uint simdgroups [[simdgroups_per_threadgroup]],
        uint width [[threads_per_simdgroup]], uint execution [[thread_execution_width]],
        uint in_quad [[thread_index_in_quadgroup]], uint quad [[quadgroup_index_in_threadgroup]],
        uint quads [[quadgroups_per_threadgroup]]) {
      const uint all[] = {local.x, local.y, group.x, group.y, threads.y, size.y, dispatched.x, groups,
                          index, lane, simdgroup, simdgroups, width, execution, in_quad, quad, quads};
      for (int i = 0; i < 17; ++i) out[17 * (grid.y * threads.x + grid.x + grid.z) + i] = all[i];
    })");
  const auto out = zeros<std::uint32_t>(17 * 36 * 8);
  call(library.function("where"), {.groups = {3, 2}, .threads = {12, 4}}, out);
  std::vector<std::uint32_t> expected;
  for (std::uint32_t y = 0; y < 8; ++y) {
    for (std::uint32_t x = 0; x < 36; ++x) {
      const std::uint32_t index = y % 4 * 12 + x % 12;
      expected.insert(expected.end(), {x % 12, y % 4, x / 12, y / 4, 8, 4, 12, 3, index, index % 32,
                                       index / 32, 2, 32, 32, index % 4, index / 4, 12});
    }
  }
  EXPECT_EQ(out.to_vector(), expected);
}

TEST(MetalKernels, PositionsCanBeAtProgramScope) {
  const Library library = metal(R"(
    ushort2 place [[thread_position_in_grid]];
    namespace own { const uint lane [[thread_index_in_simdgroup]]; }
    int code() { return 100 * place.y + own::lane; }
    kernel void k(device int* out) { out[place.y * 20 + (place * 1).x] = code(); })");
  const auto out = zeros<int>(40);
  call(library.function("k"), {.groups = 1, .threads = {20, 2}}, out);
  EXPECT_EQ(out.to_vector(),
            tabulate(40, [](Index i) { return static_cast<int>(i / 20 * 100 + i % 32); }));
}

TEST(MetalKernels, FunctionConstantsReachDerivedConstantsAndParameters) {
  const Library library = metal(R"(
    #define BASE 10
    static constant constexpr const int scale [[function_constant(BASE + 1)]];
    namespace more { constant float2 shift [[function_constant(02)]]; }
    constant bool shifted = is_function_constant_defined(more::shift);
    constant int doubled = 2 * scale;
    kernel void k(device int* out, constant int& extra [[buffer(1), function_constant(shifted)]]) {
      *out = doubled + (shifted ? extra + more::shift.y : 0);
    })");
  EXPECT_EQ(library.function("k").constants(),
            (std::vector<FunctionConstant>{{"scale", 11, "int"}, {"shift", 2, "float2"}}));
  EXPECT_EQ(result_of(library.function("k", {{11, 4}})), 8);
  const auto out = zeros<int>(1);
  call(library.function("k", {{"scale", 5}, {"shift", {1, 200}}}), {}, out, 3000);
  EXPECT_EQ(out.to_vector()[0], 3210);
}

TEST(MetalKernels, OfManyInstancesOnlyThoseInUseAreCompiled) {
  std::string text = R"(template <int N> kernel void k(device int* out) {
    static_assert(N != 13, "unlucky");
    *out = N;
  })";
  for (int i = 0; i < 40; ++i) {
    const std::string n = std::to_string(i);
    text.append("\ntemplate [[host_name(\"k" + n)
        .append("\")]] kernel void k<" + n)
        .append(">(device int*);");
  }
  const Library library = metal(text);
  EXPECT_EQ(library.functions().size(), 40);
  EXPECT_EQ(result_of(library.function("k39")), 39);
  library.prepare({"k12", "k13", "k14"});
  EXPECT_EQ(result_of(library.function("k14")), 14);
  EXPECT_TRUE(throws<CompileError>([&] { result_of(library.function("k13")); },
                                   {":4:19: error", "unlucky"}));
}

}  // namespace
}  // namespace ingot::test
