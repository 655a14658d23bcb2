// cached <variant>...: for each, runs one kernel and prints what it gave and whether it came from
// the disk. A variant is a number to compile in, an option, or a GPU to compile for.

#include "cached.hpp"

#include <cstdio>

#include <ingot/ingot.hpp>
#include <ingot/launch/cache.hpp>

using namespace ingot;

namespace {

void add_edition(View<int> out, int number) { out[0] = number + edition(); }

void print_target(const Array<int>& out, const char* architecture) {
  const auto kernel = compile<add_edition>({.target = CudaTarget{architecture}}, out, 0);
  const std::string ptx = kernel.code(Stage::native);
  std::printf("%s ", ptx.substr(ptx.find(".target ") + 8, 5).c_str());
}

void print_result(const Array<int>& out, const std::string& variant) {
  const CompileOptions options{.fastmath = variant == "fastmath",
                               .debug_level = variant == "debug" ? 2 : 1,
                               .opt_level = variant == "unoptimized" ? 0 : 2,
                               .bounds_checks = variant != "unchecked"};
  const std::size_t read_before = cache_counts().from_disk;
  launch<add_edition>({.options = options}, out,
                      specialize(static_cast<int>(std::strtol(variant.c_str(), nullptr, 10))));
  std::printf("%d:%s ", out.to_vector()[0],
              cache_counts().from_disk > read_before ? "hit" : "miss");
}

}  // namespace

int main(int argc, char** argv) {
  const Array<int> out(1);
  for (int i = 1; i < argc; ++i) {
    if (std::string_view(argv[i]).starts_with("sm_")) {
      print_target(out, argv[i]);
    } else {
      print_result(out, argv[i]);
    }
  }
}
