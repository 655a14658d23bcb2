#include "launch/substitute.hpp"

#include <ingot/detail/launch/either.hpp>

#include "base/own_stack.hpp"
#include "base/settings.hpp"
#include "launch/background.hpp"
#include "launch/facts.hpp"
#include "launch/listing.hpp"
#include "launch/shipping.hpp"

namespace ingot {
namespace launcher {
namespace {

bool may_substitute(const Attempt& attempt) {
  return settings().compiling != Compiling::wait && settings().ship.empty() &&
         attempt.options.opt_level > 0 && attempt.options.target == targets::Choice() &&
         !is_listing() && !runtime::is_repeated(attempt.device, attempt.config);
}

std::shared_ptr<const Variant> find_other(Attempt& attempt, const std::shared_ptr<Program>& program,
                                          Effort effort) {
  if (!program || program->borrows()) return nullptr;
  const Device device = attempt.device;
  try {
    if (!attempt.observe(*program, targets::choose(device).coalesces) ||
        !program->analysis().variants_agree) {
      return nullptr;
    }
    auto variant = effort == Effort::look ? program->other_variant(device, attempt.facts) : nullptr;
    if (!variant) variant = program->general_variant(device, attempt.facts, effort);
    return variant && attempt.dispatch.threads.count() <= variant->max_threads ? variant : nullptr;
  } catch (const LaunchError&) {
    return nullptr;  // The launch's own program decides, which may use less.
  } catch (const CompileError&) {
    return nullptr;
  }
}

Index threads_of(const runtime::Dispatch& dispatch) {
  if (dispatch.is_range) return dispatch.range.count();
  return std::min(dispatch.groups.count(), Index{1} << 40U) * dispatch.threads.count();
}

/// When this thread's launch throws a `Sketch` of itself in place of running.
enum class Sketching : std::uint8_t { never, if_unbuilt, always };
constinit thread_local Sketching sketching = Sketching::never;

/// With no analysis to say where its pointers are, it takes each word for one.
[[noreturn]] void throw_sketch(Attempt& attempt) {
  const targets::Target& target = targets::choose(attempt.device);
  const auto* bytes = static_cast<const std::byte*>(attempt.call.block);
  Sketch launch{first_program(attempt.call, attempt.options, attempt.device, 0, &target),
                attempt.device,
                {bytes, bytes + attempt.call.size}};
  Reached reached;
  reached.start(launch.first->name(), attempt.device);
  std::vector<const runtime::Allocation*> arrays;
  for (std::uint32_t at = 0; at + sizeof(void*) <= attempt.call.size; at += sizeof(void*)) {
    const void* word = nullptr;
    std::memcpy(static_cast<void*>(&word), bytes + at, sizeof(word));
    launch.pointers.push_back({at, false, true, 0, 0});
    arrays.push_back(reached.add(word, false, true));
  }
  observe_groups(launch.facts, attempt.config.groups, attempt.config.threads);
  observe_pointers(launch.facts, launch.pointers, arrays, launch.block, target.coalesces);
  launch.facts.host_visible = reached.host_visible();
  throw launch;  // NOLINT(hicpp-exception-baseclass,misc-throw-by-value-catch-by-reference)
}

std::optional<Sketch> sketch(detail::Callback launch, Sketching when) {
  struct Scope {
    ~Scope() {
      if (std::exchange(sketching, Sketching::never) == Sketching::always) --sketching_threads;
    }
  } const scope;
  sketching = when;
  if (when == Sketching::always) ++sketching_threads;
  try {
    launch();
  } catch (Sketch& thrown) {
    return std::move(thrown);
  }
  return std::nullopt;
}

/// Nothing if the launch ran.
std::optional<Sketch> run_if_built(detail::Callback launch) {
  return sketch(launch, Sketching::if_unbuilt);
}

Sketch sketch_of(detail::Callback launch) {
  return sketch(launch, Sketching::always).value();  // NOLINT(bugprone-unchecked-optional-access)
}

/// The sketch's program, if it is analysed, and what the user has put into it does not tell one
/// set of specialised values from another.
std::shared_ptr<Program> indifferent_program(const Sketch& launch) {
  std::shared_ptr<Program> program = completed(launch.first, launch.block.data(), Effort::look);
  const bool is_indifferent = program && program->analysis().rounds_alike &&
                              !program->analysis().info.uses_seed && stands_alone(*program);
  return is_indifferent ? program : nullptr;
}

bool submit_another(Attempt& attempt, const std::shared_ptr<Program>& own) {
  if (sketching == Sketching::if_unbuilt) throw_sketch(attempt);
  const bool forced = settings().compiling == Compiling::general;
  const Effort effort = forced ? Effort::compile : Effort::look;
  const auto first = first_program(attempt.call, attempt.options, attempt.device);
  std::shared_ptr<Program> program = own;
  std::shared_ptr<const Variant> variant = forced ? nullptr : find_other(attempt, own, effort);
  const abi::Facts own_facts = attempt.facts;
  if (!variant) {
    program = general_program(*first, effort);
    variant = find_other(attempt, program, effort);
  }
  if (!variant && forced) {
    program = own;
    variant = find_other(attempt, program, effort);
  }
  if (!variant) return false;

  const Index threads = threads_of(attempt.dispatch);
  const std::span<const std::byte> block = attempt.binding.block();
  const auto order = [&] {
    if (own) return order_variant(own, attempt.device, own_facts, threads);
    return order_program({first,
                          attempt.device,
                          {block.begin(), block.end()},
                          program->analysis().pointers,
                          attempt.facts},
                         attempt.facts, threads);
  };
  if (!forced && !order()) return false;
  attempt.submit(*program, *variant);
  return true;
}

/// Where a launch of `launch_either` is not built.
void choose_either(const Sketch& wanted, detail::Callback best, detail::Callback plain,
                   detail::Callback next, Index threads) {
  const Sketch spare = sketch_of(plain);
  const std::shared_ptr<Program> program = indifferent_program(spare);
  if (program && program->variant(spare.device, spare.facts_for(*program), Effort::look) &&
      order_program(wanted, {}, threads)) {
    plain();
    return;
  }
  best();
  if (!indifferent_program(wanted)) return;
  prepare_program(sketch_of(next));
  prepare_program(spare);
}

}  // namespace

bool substitute(Attempt& attempt, const std::shared_ptr<Program>& own) {
  return on_own_stack([&] { return may_substitute(attempt) && submit_another(attempt, own); });
}

std::shared_ptr<const Variant> wait_for_variant(Attempt& attempt,
                                                const std::shared_ptr<Program>& own,
                                                bool coalesces) {
  attempt.observe(*own, coalesces);
  std::shared_ptr<const Variant> variant = own->variant(attempt.device, attempt.facts);
  on_own_stack([&] {
    if (!may_substitute(attempt)) return;
    prepare_general(*first_program(attempt.call, attempt.options, attempt.device), own,
                    attempt.device, attempt.facts);
  });
  return variant;
}

void divert_to_sketch(Attempt& attempt) {
  if (sketching == Sketching::always) throw_sketch(attempt);
}

}  // namespace launcher

void detail::launch_either(Callback best, Callback plain, Callback next, Index threads) {
  using namespace launcher;
  if (settings().compiling == Compiling::general || settings().via_metal) {
    settings().via_metal ? best() : plain();
    return;
  }
  if (!settings().ship.empty()) {
    for (const Callback spare : {plain, next}) on_own_stack([&] { ship_sketch(sketch_of(spare)); });
  }
  if (const std::optional<Sketch> wanted = run_if_built(best))
    on_own_stack([&] { choose_either(*wanted, best, plain, next, threads); });
}

}  // namespace ingot
