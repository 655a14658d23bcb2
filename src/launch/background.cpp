#include "launch/background.hpp"

#include <cstring>

#include <ingot/launch/cache.hpp>

#include "base/own_stack.hpp"
#include "compiler/units.hpp"
#include "launch/disk_cache.hpp"
#include "launch/facts.hpp"
#include "runtime/device/background.hpp"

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
    for (const char* name = unit_.function_names; *name != 0; name += std::strlen(name) + 1)
      function_names_.append(name).push_back(0);
    unit_.function_names = function_names_.c_str();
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
  std::string function_names_;
  compiler::Unit unit_;
  compiler::Request request_;
};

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
bool place(const std::shared_ptr<Order>& order, Index threads, MakeWork make_work) {
  const Index most = most_substituted * order->device.limits().cores;
  order->threads += std::min(threads, most + 1);
  if (order->ended || order->threads > most) return false;
  if (order->placed.exchange(true)) return true;
  if (!start(Need::certain, order, make_work())) return false;
  count_order();
  return true;
}

std::function<void()> work_for(const Sketch& launch) {
  return [launch, kernel = std::make_shared<Detached>(launch.first->request())] {
    std::shared_ptr<Program> program = kernel->first();
    while (!program->analysis().wanted_data.empty())
      program = program->with_pins(launch.block.data(), Effort::compile);
    if (program->analysis().complete())
      program->compile_ahead(launch.device, launch.facts_for(*program));
  };
}

std::shared_ptr<Order> order_for(const Sketch& launch, const Facts& kind) {
  return launch.first->order(launch.first->pins_of(launch.block.data()), launch.device, kind);
}

Facts general_facts_of(const Program& program, const Facts& facts) {
  return general_facts(program.request(), program.analysis(), facts.threads);
}

}  // namespace

bool stands_alone(const Program& program) {
  return program.analysis().links.empty() && program.request().functions.empty() &&
         !program.analysis().wants_host_code && program.request().host_code.empty() &&
         compiler::identity_of_overrides().empty();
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

Facts Sketch::facts_for(const Program& program) const {
  std::vector<std::byte> whole = block;
  whole.resize(std::max<std::size_t>(block.size(), program.analysis().block_size));
  return carried_over(facts, pointers, program.analysis(), whole,
                      targets::choose(device).coalesces);
}

bool order_variant(const std::shared_ptr<Program>& program, Device device, const Facts& facts,
                   Index threads) {
  const Facts wanted = program->facts_of_variant(device, facts);
  return place(program->order({}, device, wanted), threads,
               [&] { return [=] { program->compile_ahead(device, wanted); }; });
}

bool order_program(const Sketch& launch, const Facts& kind, Index threads) {
  return place(order_for(launch, kind), threads, [&] { return work_for(launch); });
}

void prepare_program(const Sketch& launch) {
  // Its kind keeps it apart from an order, which exit would have to wait for.
  const std::shared_ptr<Order> order = order_for(launch, {.threads = launch.facts.threads});
  if (!order->placed.exchange(true)) start(Need::likely, order, work_for(launch));
}

void prepare_general(Program& first, const std::shared_ptr<Program>& program, Device device,
                     const Facts& facts) {
  if (!program->analysis().variants_agree) return;
  // Whichever job comes first claims the variant. The name keeps these apart from real orders.
  const std::string name = "general";
  const auto own = program->order(name, device, general_facts_of(*program, facts));
  const auto shared = first.order(name, device, {.threads = own->facts.threads});
  if (own->placed) return;
  std::shared_ptr<Detached> kernel;
  if (!first.analysis().wanted_data.empty() && stands_alone(*program))
    kernel = std::make_shared<Detached>(first.request());
  start(first.note_wait() > 1 ? Need::likely : Need::possible, own, [=] {
    if (own->placed.exchange(true)) return;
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
