#include <cstdio>
#include <cstdlib>

#include <CLI/CLI.hpp>

#include <ingot/launch/cache.hpp>
#include <ingot/runtime/device.hpp>

#include "info.hpp"

int main(int argc, char** argv) try {
  CLI::App app("Describes Ingot's devices and installation. ingot-c++ compiles programs.", "ingot");
  app.set_version_flag("--version", std::string("ingot ") + ingot::version());
  app.add_subcommand("info", "Describe the installation and the devices, and how to fix them")
      ->callback(ingot::tool::print_info);
  CLI::App* cache = app.add_subcommand("cache", "Describe the kernel cache on disk");
  cache->callback(ingot::tool::print_cache);
  cache->add_subcommand("clear", "Delete its entries")->callback(ingot::clear_disk_cache);
  CLI11_PARSE(app, argc, argv);
  if (app.get_subcommands().empty()) std::fputs(app.help().c_str(), stdout);
  return EXIT_SUCCESS;
} catch (const std::exception& error) {
  std::fflush(stdout);
  std::fprintf(stderr, "ingot: %s\n", error.what());
  return EXIT_FAILURE;
}
