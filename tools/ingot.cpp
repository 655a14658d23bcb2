#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include <CLI/CLI.hpp>

#include <ingot/ingot.hpp>
#include <ingot/launch/cache.hpp>
#include <ingot/launch/libdevice.hpp>

namespace {

namespace fs = std::filesystem;

double mebibytes(std::size_t bytes) { return static_cast<double>(bytes) / (1 << 20); }
double gibibytes(std::size_t bytes) { return mebibytes(bytes) / 1024; }

void print_path(const char* label, const fs::path& path) {
  std::printf("  %-9s %s%s\n", label, path.c_str(), fs::exists(path) ? "" : " (missing)");
}

void print_installation() {
  Dl_info found{};
  dladdr(ingot::version(), &found);
  const fs::path library = fs::canonical(found.dli_fname);
  std::printf("Ingot %s\n", ingot::version());
  print_path("library", library);
  print_path("plugin", library.parent_path() / "libingot_plugin.so");
  print_path("compiler", INGOT_COMPILER);
  const std::string libdevice = ingot::libdevice_source();
  std::printf("  %-9s %s\n", "libdevice",
              libdevice.empty() ? "none, which only maths on a GPU needs" : libdevice.c_str());
}

void print_cache() {
  const ingot::DiskCache cache = ingot::disk_cache();
  std::printf("Kernel cache\n  %-9s %s\n", "folder",
              cache.folder.empty() ? "none: set INGOT_CACHE_DIR" : cache.folder.c_str());
  std::printf("  %-9s %zu, in %.1f of at most %.1f MiB\n", "entries", cache.entries,
              mebibytes(cache.bytes), mebibytes(cache.limit));
}

void print_device(const ingot::Device& device) {
  const ingot::Limits& limits = device.limits();
  const ingot::MemoryUse memory = device.memory();
  std::printf("  %-9s %s\n", device.id().c_str(), device.name().c_str());
  std::printf("            %ld %s, %.1f of %.1f GiB free\n", limits.cores,
              device.is_gpu() ? "multiprocessors" : "threads", gibibytes(memory.free),
              gibibytes(memory.total));
  std::printf("            a group has up to %ld threads and %ld KiB of threadgroup memory\n",
              limits.max_threads, limits.threadgroup_memory / 1024);
}

void print_info() {
  print_installation();
  print_cache();
  std::puts("Devices");
  for (const ingot::Device& device : ingot::devices()) print_device(device);
  if (const std::string reason = ingot::why_no_gpu(); !reason.empty()) {
    std::printf("  %-9s %s\n", "no GPU", reason.c_str());
  }
  std::printf("Kernels run on %s\n", ingot::device().id().c_str());
}

}  // namespace

int main(int argc, char** argv) try {
  CLI::App app("Describes Ingot's devices and installation. ingot-c++ compiles programs.", "ingot");
  app.set_version_flag("--version", std::string("ingot ") + ingot::version());
  app.add_subcommand("info", "Describe the installation and the devices")->callback(print_info);
  CLI::App* cache = app.add_subcommand("cache", "Describe the kernel cache on disk");
  cache->callback(print_cache);
  cache->add_subcommand("clear", "Delete its entries")->callback(ingot::clear_disk_cache);
  CLI11_PARSE(app, argc, argv);
  if (app.get_subcommands().empty()) std::fputs(app.help().c_str(), stdout);
  return EXIT_SUCCESS;
} catch (const std::exception& error) {
  std::fflush(stdout);
  std::fprintf(stderr, "ingot: %s\n", error.what());
  return EXIT_FAILURE;
}
