#include <dlfcn.h>

#include "libraries/libraries.hpp"
#include "other_file.hpp"
#include "support/expect.hpp"
#include "support/outcome.hpp"

// other_file.cpp has all four too, with the same mangled names.
namespace {

int variable = 10;
const int table[] = {100, 0};
int helper() { return 1000; }
void namesake(ingot::View<int> out, int i) { out[0] = 1 + variable + table[i] + helper(); }

}  // namespace

namespace ingot::test {
namespace {

using Ints = std::vector<int>;

/// `f` of 0 to 3, on the device.
Ints on_device(auto f) {
  const Array<int> out(4);
  parallel_for(4, [=](Index i) { out[i] = f(static_cast<int>(i)); });
  return out.to_vector();
}

TEST(OtherFile, DefinesTheKernel) {
  const Array<int> out(3);
  launch<other_file::write_indices>({.threads = 3}, out);
  EXPECT_EQ(out.to_vector(), (Ints{0, 1, 2}));
}

TEST(OtherFile, DefinesAMethodThatReadsAVariableThere) {
  const auto count = [counter = other_file::Counter{5}](int i) { return counter.after(i); };
  other_file::offset = 1;
  EXPECT_EQ(on_device(count), (Ints{1, 6, 11, 16}));
  other_file::offset = 2;
  EXPECT_EQ(on_device(count), (Ints{2, 7, 12, 17}));
}

TEST(OtherFile, DefinesAFunctionPassedByPointer) {
  EXPECT_EQ(on_device(&other_file::negate), (Ints{0, -1, -2, -3}));
}

TEST(OtherFile, IsNotNeededForAPointerIntoTheMathsLibrary) {
  float (*rounding)(float) = floorf;
  const auto half = [=](int i) { return static_cast<int>(rounding(0.5f * static_cast<float>(i))); };
  EXPECT_EQ(on_device(half), (Ints{0, 0, 1, 1}));
}

TEST(StaticLibrary, GivesFunctionsAndTables) {
  EXPECT_EQ(on_device([](int i) { return archive::twice_the_prime(i); }), (Ints{4, 6, 10, 14}));
  EXPECT_EQ(on_device([](int i) { return archive::primes[i]; }), (Ints{2, 3, 5, 7}));
}

TEST(StaticLibrary, BuiltWithoutThePluginIsNamedWithTheWayOut) {
  const auto call = [](int i) { return static_cast<int>(legacy::without_plugin(1, i)); };
  EXPECT_TRUE(throws<CompileError>([&] { on_device(call); },
                                   {"legacy::without_plugin(float, int)", "with Ingot's plugin"}));
}

TEST(Namesakes, InTwoFilesKeepTheirOwnCodeAndData) {
  const Array<int> out(2);
  launch<namesake>({}, out.slice(0, 1), 0);
  other_file::launch_namesake(out.slice(1, 2));
  EXPECT_EQ(out.to_vector(), (Ints{1111, 2222}));
}

TEST(Namesakes, LambdasOfOneScopeStayApart) {
  const Array<int> out(2);
  const auto launch_each = [](auto... kernels) { (launch({}, kernels), ...); };
  launch_each([=] { out[0] = 1; }, [=] { out[1] = 2; });
  EXPECT_EQ(out.to_vector(), (Ints{1, 2}));
}

TEST(SharedLibrary, GivesFunctionsToTheExecutablesKernels) {
  EXPECT_EQ(on_device([](int i) { return shared::cube(i); }), (Ints{0, 1, 8, 27}));
}

TEST(SharedLibrary, SharesTheRuntimeAndKeepsItsHiddenSymbols) {
  const Array<int> out(2);
  launch({}, [=] { out[0] = which_binary(); });
  shared::write_which_binary(out.data() + 1);
  EXPECT_EQ(out.to_vector(), (Ints{1, 2}));
}

std::string module_path(int edition) {
  return sibling("../lib/libfixture_module_" + std::to_string(edition) + ".so");
}

/// Closing one checks that it has left the process.
class Module {
 public:
  explicit Module(int edition)
      : path_(module_path(edition)), handle_(dlopen(path_.c_str(), RTLD_NOW)) {
    if (handle_ == nullptr) throw std::runtime_error(dlerror());
  }
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  ~Module() {
    dlclose(handle_);
    EXPECT_EQ(dlopen(path_.c_str(), RTLD_NOW | RTLD_NOLOAD), nullptr);
  }

  template <class... Args>
  void call(const char* name, Args... args) const {
    reinterpret_cast<void (*)(Args...)>(dlsym(handle_, name))(args...);
  }

 private:
  std::string path_;
  void* handle_;
};

TEST(LoadedModule, CanBeClosedWithWorkQueuedAndLoadedAgain) {
  const Array<int> out(5);
  int i = 0;
  for (const int edition : {1, 1, 2, 1, 2}) {
    Module(edition).call("module_write", out.data() + i, 10 * i);
    ++i;
  }
  EXPECT_EQ(out.to_vector(), (Ints{1, 11, 22, 31, 42}));
}

TEST(LoadedModule, KeepsItsOwnFunctionsBesideAnotherWithTheSameNames) {
  const Array<int> out(2);
  const Module first(1);
  const Module second(2);
  second.call("module_write", out.data() + 1, 20);
  first.call("module_write", out.data(), 10);
  EXPECT_EQ(out.to_vector(), (Ints{11, 22}));
}

TEST(LoadedModule, HasItsKernelsFailureReportedAfterItIsClosed) {
  EXPECT_TRUE(throws<KernelException>([] { Module(1).call("module_fail"); },
                                      {"doomed", "from the module"}));
}

TEST(LoadedModule, WorksInAProgramThatDoesNotLinkIngot) {
  EXPECT_TRUE(
      prints(run({sibling("fixture_module_host"), module_path(1), module_path(2), module_path(1)}),
             "41 42 41 "));
}

TEST(OwnLlvm, DoesNotMeetIngots) {
  const TemporaryFolder cold;
  EXPECT_TRUE(prints(run({sibling("fixture_own_llvm")}, {"INGOT_CACHE_DIR=" + cold.path()}), ""));
}

}  // namespace
}  // namespace ingot::test
