#include "launch/background.hpp"

#include <ingot/launch/cache.hpp>

#include "base/own_stack.hpp"
#include "base/settings.hpp"
#include "compiler/units.hpp"
#include "launch/disk_cache.hpp"
#include "launch/facts.hpp"
#include "launch/listing.hpp"
#include "runtime/device/background.hpp"
#include "runtime/queue/dispatch.hpp"

namespace ingot {
namespace launcher {
namespace {

using abi::Facts;
using runtime::Need;

/// Another variant may be many times slower. By this many threads for each core, waiting for the
/// compiler would have cost no more.
constexpr Index most_substituted = Index{1} << 22U;

/// A kernel with a copy of its unit, whose library the program may unload at any time. Waiting for
/// the compiler there could deadlock, since both take the dynamic linker's lock.
class Detached {
 public:
  explicit Detached(const compiler::Request& request)
      : bitcode_(compiler::bitcode_of(*request.unit)), unit_(*request.unit), request_(request) {
    unit_.bitcode = bitcode_.data();
    unit_.bitcode_size = bitcode_.size();
    request_.unit = &unit_;
  }
  Detached(const Detached&) = delete;
  Detached& operator=(const Detached&) = delete;
  ~Detached() = default;

  [[nodiscard]] std::shared_ptr<Program> first() const {
    return Program::make(request_, Effort::compile);
  }

 private:
  std::string bitcode_;
  compiler::Unit unit_;
  compiler::Request request_;
};

/// Whether one unit is all that its analysis reads.
bool stands_alone(const Program& program) {
  return program.analysis().links.empty() && program.request().functions.empty() &&
         compiler::identity_of_overrides().empty();
}

bool start(Need need, const std::shared_ptr<Order>& order, std::function<void()> work) {
  const bool started = runtime::run_in_background(need, [order, work = std::move(work)] {
    compiles_ahead = true;
    try {
      on_own_stack(work);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a launch will find it too.
    }
    order->ended = true;
  });
  if (!started) order->ended = true;
  return started;
}

template <class MakeWork>
bool place(const std::shared_ptr<Order>& order, const Substitution& launch, MakeWork make_work) {
  const Index most = most_substituted * launch.device.limits().cores;
  if (order->ended || (order->threads += std::min(launch.threads, most + 1)) > most) return false;
  if (order->placed.exchange(true)) return true;
  if (!start(Need::certain, order, make_work())) return false;
  count_order();
  return true;
}

Facts general_facts_of(const Program& program, const Facts& facts) {
  return general_facts(program.request(), program.analysis(), facts.threads);
}

}  // namespace

bool may_substitute(const CompileOptions& options, Device device, const Launch& config) {
  return settings().compiling != Compiling::wait && options.opt_level > 0 &&
         options.target == targets::Choice() && !is_listing() &&
         !runtime::is_repeated(device, config);
}

std::shared_ptr<Program> general_program(Program& first, Effort effort) {
  if (first.analysis().wanted_data.empty()) return nullptr;
  try {
    std::shared_ptr<Program> general = first.without_pins(effort);
    // Taking a seed that the pinned program would not take changes later random numbers.
    const bool serves = general && general->analysis().variants_agree &&
                        !general->analysis().info.uses_seed && stands_alone(*general);
    return serves ? general : nullptr;
  } catch (const CompileError&) {
    return nullptr;  // It needs some value to be a constant.
  }
}

bool order_variant(const std::shared_ptr<Program>& program, const Substitution& launch) {
  const Facts facts = program->facts_of_variant(launch.device, launch.facts);
  return place(program->order({}, launch.device, facts), launch, [&] {
    return [program, device = launch.device, facts] { program->compile_ahead(device, facts); };
  });
}

bool order_program(Program& first, const std::shared_ptr<Program>& general,
                   const Substitution& launch) {
  const auto order = first.order(first.pins_of(launch.block.data()), launch.device, launch.facts);
  return place(order, launch, [&] {
    return [kernel = std::make_shared<Detached>(first.request()), general, order,
            block = std::vector(launch.block.begin(), launch.block.end())]() mutable {
      std::shared_ptr<Program> program = kernel->first();
      while (!program->analysis().wanted_data.empty())
        program = program->with_pins(block.data(), Effort::compile);
      if (!program->analysis().complete()) return;
      block.resize(std::max<std::size_t>(block.size(), program->analysis().block_size));
      program->compile_ahead(
          order->device, carried_over(order->facts, general->analysis(), program->analysis(), block,
                                      targets::choose(order->device).coalesces));
    };
  });
}

void prepare_general(Program& first, const std::shared_ptr<Program>& program, Device device,
                     const Facts& facts) {
  if (!program->analysis().variants_agree) return;
  const auto own = program->order({}, device, general_facts_of(*program, facts));
  if (own->placed.exchange(true)) return;
  std::shared_ptr<Detached> kernel;
  std::shared_ptr<Order> shared;
  if (!first.analysis().wanted_data.empty() && stands_alone(*program)) {
    kernel = std::make_shared<Detached>(first.request());
    shared = first.order({}, device, {.threads = own->facts.threads});
  }
  start(Need::possible, own, [=] {
    const auto general = kernel ? general_program(*kernel->first(), Effort::compile) : nullptr;
    if (!general) {
      program->compile_ahead(device, own->facts);
    } else if (!shared->placed.exchange(true)) {
      general->compile_ahead(device, general_facts_of(*general, facts));
    }
  });
}

}  // namespace launcher

void finish_compiling() { runtime::finish_background(); }

}  // namespace ingot
