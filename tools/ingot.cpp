#include <cstdio>
#include <cstdlib>

#include <CLI/CLI.hpp>

#include <ingot/launch/cache.hpp>
#include <ingot/runtime/device.hpp>

#include "info.hpp"
#include "metal.hpp"

namespace {

CLI::App* add_metal(CLI::App& app, ingot::tool::MetalCommand& command) {
  CLI::App* metal =
      app.add_subcommand("metal", "List a Metal file's kernels, and check that each compiles");
  const auto add_list = [&](const char* name, std::vector<std::string>& list, const char* help) {
    metal->add_option(name, list, help)->allow_extra_args(false);
  };
  metal->add_option("file", command.file, "A .metal or .metallib file")->required();
  add_list("-D", command.options.defines, "Define a macro: NAME or NAME=value");
  add_list("-I", command.options.include_paths, "Look for headers in this folder");
  metal->add_flag("!--no-fast-math", command.options.fastmath, "Keep to IEEE arithmetic");
  add_list("-k,--kernel", command.kernels, "Only this kernel; may be repeated");
  add_list("-c,--constant", command.constants,
           "Set a function constant, which is otherwise 1: name=value");
  metal->add_option("--target", command.target, "Compile for this NVIDIA GPU, as sm_90");
  metal->add_option("--time-limit", command.options.time_limit, "Seconds that the source may take");
  metal->add_flag("--list", command.list_only,
                  "List the kernels and their constants, and compile none");
  return metal;
}

}  // namespace

int main(int argc, char** argv) try {
  CLI::App app("Describes Ingot's devices and installation. ingot-c++ compiles programs.", "ingot");
  app.set_version_flag("--version", std::string("ingot ") + ingot::version());
  app.add_subcommand("info", "Describe the installation and the devices, and how to fix them")
      ->callback(ingot::tool::print_info);
  CLI::App* cache = app.add_subcommand("cache", "Describe the kernel cache on disk");
  cache->callback(ingot::tool::print_cache);
  cache->add_subcommand("clear", "Delete its entries")->callback(ingot::clear_disk_cache);
  ingot::tool::MetalCommand command;
  const CLI::App* metal = add_metal(app, command);
  CLI11_PARSE(app, argc, argv);
  if (metal->parsed() && !ingot::tool::check_metal(command)) return EXIT_FAILURE;
  if (app.get_subcommands().empty()) std::fputs(app.help().c_str(), stdout);
  return EXIT_SUCCESS;
} catch (const std::exception& error) {
  std::fflush(stdout);
  std::fprintf(stderr, "ingot: %s\n", error.what());
  return EXIT_FAILURE;
}
