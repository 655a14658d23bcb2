// Precompiled libraries: the container, and what a module's metadata says.

#include <cstring>
#include <random>

#include "metal/metallib.hpp"
#include "support/expect.hpp"
#include "support/process.hpp"

namespace ingot::test {
namespace {

using Floats = std::vector<float>;

AirFunction scale() {
  return {"scale", assemble_air(R"(
    define void @scale(ptr addrspace(1) %x, ptr addrspace(2) %a, i32 %i) {
      %at = getelementptr float, ptr addrspace(1) %x, i32 %i
      %old = load float, ptr addrspace(1) %at
      %factor = load float, ptr addrspace(2) %a
      %new = fmul fast float %old, %factor
      store float %new, ptr addrspace(1) %at
      ret void
    })" + air_kernel("scale",
                     {air_buffer(0, "float", 4), air_buffer(1, "float", 4, 2),
                      air_attribute(2, "thread_position_in_grid")},
                     R"(, !{!"air.max_work_group_size", i32 64})"))};
}

/// out[0] = 2 * gain, plus the extra buffer if `offset` has any value.
AirFunction with_constants() {
  const std::string extra =
      R"(!{i32 1, !"air.function_constant", !{ptr addrspace(2) @has_extra}, )" +
      air_buffer(1, "float", 4, 2).substr(9);
  return {"amplify", assemble_air(R"(
    @gain.INIT = internal addrspace(2) externally_initialized constant float undef
    @offset.INIT = internal addrspace(2) externally_initialized constant i32 undef
    @doubled = internal addrspace(2) global float undef
    @has_extra = internal addrspace(2) global i8 0
    @llvm.global_ctors = appending global [1 x {i32, ptr, ptr}] [{i32, ptr, ptr} {i32 65535, ptr @start, ptr null}]
    @llvm.compiler.used = appending global [1 x ptr] [ptr addrspacecast (ptr addrspace(2) @has_extra to ptr)]
    declare i1 @air.is_function_constant_defined(ptr addrspace(2))
    declare i8 @air.normalize_function_constant_predicate.i8(i8)
    define internal void @start() section "air.static_init" {
      %gain = load float, ptr addrspace(2) @gain.INIT
      %doubled = fadd float %gain, %gain
      store float %doubled, ptr addrspace(2) @doubled
      %defined = call i1 @air.is_function_constant_defined(ptr addrspace(2) @offset.INIT)
      %byte = zext i1 %defined to i8
      %flag = call i8 @air.normalize_function_constant_predicate.i8(i8 %byte)
      store i8 %flag, ptr addrspace(2) @has_extra
      ret void
    }
    define void @amplify(ptr addrspace(1) %out, ptr addrspace(2) dereferenceable(4) %extra) {
      %base = load float, ptr addrspace(2) @doubled
      %more = load float, ptr addrspace(2) %extra
      %flag = load i8, ptr addrspace(2) @has_extra
      %has = icmp ne i8 %flag, 0
      %sum = fadd float %base, %more
      %result = select i1 %has, float %sum, float %base
      store float %result, ptr addrspace(1) %out
      ret void
    }
    !air.function_constants = !{!1, !2}
    !1 = !{ptr addrspace(2) @gain.INIT, !"float", !"gain", i32 0, i1 true}
    !2 = !{ptr addrspace(2) @offset.INIT, !"int", !"offset", i32 2, i1 false})" +
                                  air_kernel("amplify", {air_buffer(0, "float", 4), extra}))};
}

TEST(Metallib, LoadsFromAFileOfAnyName) {
  const TemporaryFolder folder;
  std::ofstream(folder / "a library") << make_metallib({with_constants(), scale()});
  const Library library = Library::load(folder / "a library");
  ASSERT_EQ(library.functions().size(), 2);
  const LibraryFunction function = library.function("scale");
  EXPECT_EQ(function.signature(),
            "scale(device float* p0 [[buffer(0)]], constant float& p1 [[buffer(1)]], uint p2 "
            "[[thread_position_in_grid]])");
  const auto x = ones<float>(128);
  call(function, {.groups = 2, .threads = 64}, x, 2);
  EXPECT_EQ(x.to_vector(), Floats(128, 2));
  EXPECT_EQ(function.max_threads(), 64);
  EXPECT_TRUE(throws<LaunchError>([&] { call(function, {.threads = 128}, x, 2); }, {"128", "64"}));
}

TEST(Metallib, FunctionConstantsSpecialiseTheKernel) {
  const Library library = Library::from_metallib(make_metallib({scale(), with_constants()}));
  EXPECT_EQ(library.function("amplify").constants(),
            (std::vector<FunctionConstant>{{"gain", 0, "float"}, {"offset", 2, "int"}}));
  const auto out = zeros<float>(1);
  call(library.function("amplify", {{"gain", 3}}), {}, out);
  EXPECT_EQ(out.to_vector(), Floats{6});
  call(library.function("amplify", {{0, 1.5}, {2, 0}}), {}, out, 10);
  EXPECT_EQ(out.to_vector(), Floats{13});
  EXPECT_TRUE(throws<CompileError>([&] { call(library.function("amplify"), {}, out); },
                                   {"'doubled'", "function constant", "no value"}));

  // A neighbour's constant is ignored, as in Metal, but nobody's is a mistake.
  call(library.function("scale", {{"gain", 3}}), {}, out, 2);
  EXPECT_EQ(out.to_vector(), Floats{26});
  EXPECT_TRUE(throws<Error>([&] { return library.function("amplify", {{"gian", 3}}); },
                            {"'gian'", "gain (0), offset (2)"}));
}

TEST(Metallib, RefusesFunctionsOneByOne) {
  const auto taking = [](const std::string& name, const std::string& kind) {
    return AirFunction{name,
                       assemble_air("define void @" + name + "(ptr addrspace(1) %p) { ret void }" +
                                    air_kernel(name, {air_attribute(0, kind)}))};
  };
  const AirFunction logs{"logs", assemble_air(R"(
    declare void @air.os_log(i32)
    define void @logs() {
      call void @air.os_log(i32 0)
      ret void
    })" + air_kernel("logs", {}))};
  const Library library =
      Library::from_metallib(make_metallib({taking("blur", "texture"),
                                            taking("trace", "primitive_acceleration_structure"),
                                            logs,
                                            {"shade", "", 1},
                                            {"junk", "not bitcode"},
                                            {"renamed", scale().module},
                                            scale()}));
  const auto refused = [&](const char* name, const char* reason) {
    return throws<CompileError>([&] { library.function(name).compile(); }, {name, reason});
  };
  EXPECT_TRUE(refused("blur", "'p0' is a texture"));
  EXPECT_TRUE(refused("trace", "ray tracing"));
  EXPECT_TRUE(refused("logs", "air.os_log"));
  EXPECT_TRUE(refused("shade", "fragment function"));
  EXPECT_TRUE(refused("junk", "not AIR"));
  EXPECT_TRUE(refused("renamed", "damaged"));
  EXPECT_TRUE(throws<CompileError>([&] { call(library.functions().front(), {}); }, {"texture"}));
  const auto x = ones<float>(1);
  call(library.function("scale"), {}, x, 5);
  EXPECT_EQ(x.to_vector(), Floats{5});
}

TEST(Metallib, RefusesEveryTruncation) {
  const std::string whole = make_metallib({scale(), with_constants()});
  for (std::size_t size = 0; size < whole.size(); ++size) {
    std::string part = whole.substr(0, size);
    ASSERT_THROW(Library::from_metallib(part), CompileError) << size;
    // The sizes of the sections must be checked too, and not only that of the file.
    if (size >= 24) std::memcpy(&part[16], &size, sizeof(size));
    ASSERT_THROW(Library::from_metallib(part), CompileError) << size;
  }
  const TemporaryFolder folder;
  std::ofstream(folder / "cut.metallib") << whole.substr(0, 3);
  EXPECT_TRUE(throws<CompileError>([&] { Library::load(folder / "cut.metallib"); },
                                   {"cut.metallib", "truncated"}));
}

TEST(Metallib, RefusesAChangedModule) {
  std::string bytes = make_metallib({with_constants(), scale()});
  bytes[bytes.size() - 100] ^= 1;
  EXPECT_TRUE(throws<CompileError>([&] { Library::from_metallib(bytes); }, {"'scale'", "SHA-256"}));
}

TEST(Metallib, RefusesAFileThatIsTooLarge) {
  const TemporaryFolder folder;
  for (const char* name : {"large.metallib", "large.metal"}) {
    std::ofstream(folder / name) << "MTLB";
    std::filesystem::resize_file(folder / name, std::uintmax_t{3} << 30U);
    EXPECT_TRUE(
        throws<CompileError>([&] { Library::load(folder / name); }, {name, "the limit is"}));
  }
}

/// Changes a few bytes, most often in the header and the list, to values that strain a parser.
std::string mutated(std::string bytes, std::mt19937_64& random) {
  const std::array<std::uint64_t, 8> edges{
      0, 1, 4, bytes.size(), bytes.size() - 1, 1ULL << 32U, 1ULL << 63U, ~0ULL};
  for (auto changes = 1 + (random() % 3); changes > 0; --changes) {
    const std::size_t at = random() % (random() % 8 == 0 ? bytes.size() - 8 : 360);
    const std::uint64_t value = random() % 2 == 0 ? edges[random() % edges.size()] : random();
    std::memcpy(&bytes[at], &value, std::size_t{1} << (random() % 4));
  }
  return bytes;
}

TEST(Metallib, SurvivesFuzzing) {
  const std::string whole = make_metallib({scale(), with_constants()});
  const std::string signature = Library::from_metallib(whole).function("scale").signature();
  std::mt19937_64 random(20);  // NOLINT(bugprone-random-generator-seed)
  int refused = 0;
  int intact = 0;
  for (int round = 0; round < 20'000; ++round) {
    try {
      const Library library = Library::from_metallib(mutated(whole, random));
      ASSERT_EQ(library.functions().size(), 2) << round;
      // What is not refused is the very kernel that was written.
      ASSERT_EQ(library.function(library.functions().front().name()).signature(), signature)
          << round;
      ++intact;
    } catch (const CompileError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 10'000);
  EXPECT_GT(intact, 500);
}

}  // namespace
}  // namespace ingot::test
