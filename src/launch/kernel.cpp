#include <cmath>

#include <ingot/detail/core/floating_point.hpp>
#include <ingot/launch/kernel.hpp>

#include "base/file.hpp"
#include "base/own_stack.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "compiler/units.hpp"
#include "launch/binding.hpp"
#include "launch/checks.hpp"
#include "launch/facts.hpp"
#include "launch/launch.hpp"
#include "launch/listing.hpp"
#include "launch/loan/loan.hpp"
#include "launch/shipping.hpp"
#include "runtime/device/backend.hpp"

namespace ingot {
namespace {

using launcher::Compiled;
using std::to_string;

std::string describe_specialization(const Compiled& compiled) {
  const compiler::Request& request = compiled.program->request();
  std::vector<std::string> phrases = launcher::describe(compiled.variant->facts);
  if (!request.data.empty())
    phrases.push_back("values compiled in: " + to_string(request.data.size()));
  if (!request.functions.empty()) {
    phrases.push_back("function pointers compiled in: " + to_string(request.functions.size()));
  }
  return phrases.empty() ? "Nothing is specialised."
                         : "Specialised for: " + joined(phrases, "; ") + ".";
}

std::string describe_footprint(const launcher::Variant& variant) {
  std::string text =
      "Uses " + to_string(variant.threadgroup_bytes) + " bytes of threadgroup memory";
  if (variant.executable == nullptr) return text + ".";
  const runtime::Footprint footprint = variant.executable->footprint();
  const std::string local = to_string(footprint.local_bytes.value_or(0));
  if (!footprint.registers) return text + ", and " + local + " bytes of private arrays per thread.";
  text += ", and per thread " + to_string(*footprint.registers) + " registers and " + local +
          " bytes of spills and private arrays.";
  const Index threads = variant.facts.knows_threads() ? variant.facts.threads.count()
                                                      : std::min<Index>(variant.max_threads, 256);
  if (const auto share =
          variant.executable->occupancy(threads, static_cast<Index>(variant.threadgroup_bytes))) {
    text += " With groups of " + to_string(threads) + ", occupancy is " +
            to_string(std::lround(*share * 100)) + "%.";
  }
  return text;
}

}  // namespace

CompiledKernel::CompiledKernel(const detail::Call& call, const CompileOptions& options,
                               std::optional<Index> known_bytes) {
  const Device on = runtime::launch_device({});
  const std::uint64_t unloads = compiler::unload_count();
  detail::Call whole = call;
  std::vector<std::byte> padded;
  if (known_bytes) {
    // Function pointers among the missing arguments read as null.
    const auto* start = static_cast<const std::byte*>(call.block);
    padded.assign(start, start + std::min(*known_bytes, static_cast<Index>(call.size)));
    padded.resize(call.size);
    whole.block = padded.data();
  }
  const auto facts_of = [&](const launcher::Program& program, bool coalesces) {
    abi::Facts facts;
    facts.threads = options.required_threads.value_or(Dim3(program.analysis().chosen_threads));
    facts.narrow_grid = true;
    if (!known_bytes) {
      launcher::Binding binding;
      binding.bind(program, call, on, {});
      observe_arguments(facts, program.analysis(), binding, coalesces);
    } else {
      launcher::assume_plain_arguments(facts, program.analysis(), coalesces);
    }
    return facts;
  };
  if (!settings().ship.empty())
    on_own_stack([&] { launcher::ship_kernel(whole, options, on, facts_of); });
  std::shared_ptr<launcher::Program> program = launcher::find_program(whole, options, on);
  if (program->borrows() && !known_bytes) {
    launcher::Binding binding;
    program = settled(program, call.block, [&](const launcher::Program& next) {
      binding.bind(next, call, on, {});
      return next.borrows() ? &binding.loan().findings() : nullptr;
    });
  }
  const abi::Facts facts = facts_of(*program, launcher::running_target(on, options).coalesces);
  compiled_ =
      std::make_shared<Compiled>(Compiled{options, program, program->variant(on, facts), unloads});
  launcher::capture(*program, compiled_->variant->facts, compiled_->variant->target);
}

const std::string& CompiledKernel::name() const { return compiled_->program->name(); }

Index CompiledKernel::max_threads() const {
  const CompileOptions& options = compiled_->options;
  const Index most = compiled_->variant->max_threads;
  if (options.required_threads) return options.required_threads->count();
  return std::min(options.max_threads.value_or(most), most);
}

Index CompiledKernel::threadgroup_memory() const {
  return static_cast<Index>(compiled_->program->analysis().threadgroup_bytes);
}

void* CompiledKernel::native_handle() const {
  const auto& executable = compiled_->variant->executable;
  return executable == nullptr ? nullptr : executable->native_handle();
}

std::string CompiledKernel::code(Stage stage) const {
  if (compiled_->unloads != compiler::unload_count()) {
    throw Error("cannot list kernel '" + name() +
                "': a library has been unloaded since. Compile it again.");
  }
  const launcher::Variant& variant = *compiled_->variant;
  return launcher::list_code(compiled_->program->request(), variant.facts, variant.target)
      .code(stage);
}

void CompiledKernel::save_metal(const std::string& path) const {
  const std::string start = "cannot save kernel '" + name() + "' as " + path + ": ";
  if (!compiled_->variant->target.traits().is_export) {
    throw Error(start +
                "it is not compiled for Apple's GPUs. Compile it with {.target = AppleTarget{}}.");
  }
  const std::string source = code(Stage::native);
  try {
    Replacement file(path);
    file.write(source);
    file.commit();
  } catch (const Error& cause) {
    throw Error(start + cause.what());
  }
}

std::string CompiledKernel::explain() const {
  const detail::DefaultFloatingPoint environment;
  const launcher::Variant& variant = *compiled_->variant;
  std::string text =
      "Kernel '" + name() + "' for " +
      (variant.executable != nullptr ? runtime::describe(variant.device) : variant.target.name()) +
      ":\n";
  const auto add = [&](const std::string& sentence) { text += "- " + sentence + "\n"; };
  if (!variant.target.traits().is_export) add(describe_specialization(*compiled_));
  if (!variant.facts.knows_threads())
    add("The group size is not compiled in; required_threads would do that.");
  for (const std::string& note : variant.notes) add(note);
  add(describe_footprint(variant));
  for (const std::string& note : compiled_->program->analysis().notes) add(note);
  return text;
}

}  // namespace ingot
