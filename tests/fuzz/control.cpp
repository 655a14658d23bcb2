// Control flow. Threads that part at a branch meet again after it, and those that leave a loop
// wait for the rest.

#include <iterator>
#include <utility>

#include "fuzz/builder.hpp"

namespace fuzz {
namespace {

constexpr unsigned max_depth = 4;

template <class Predicate>
Threads those(const Threads& threads, Predicate keep) {
  Threads kept;
  for (Thread* t : threads) {
    if (keep(*t)) kept.push_back(t);
  }
  return kept;
}

Threads running(const Threads& threads) {
  return those(threads, [](const Thread& t) { return t.flow == Flow::running; });
}

void resume(const Threads& threads, Flow flow) {
  for (Thread* t : threads) {
    if (t->flow == flow) t->flow = Flow::running;
  }
}

std::string braced(const Statement& body) {
  std::string text = "{\n";
  for (const char c : body.text) {
    if (text.back() == '\n') text += "  ";
    text += c;
  }
  return text + "}";
}

Statement barrier() {
  return {"threadgroup_barrier(mem_flags::threadgroup);\n", [](const Threads&) {}};
}

Context diverged(Context context) {
  context.uniform = false;
  if (context.jumps == Context::Jumps::uniform) context.jumps = Context::Jumps::none;
  return context;
}

}  // namespace

Statement each_thread(std::string text, std::function<void(Thread&)> action) {
  return {std::move(text), [action = std::move(action)](const Threads& threads) {
            for (Thread* t : threads) action(*t);
          }};
}

Statement sequence(std::vector<Statement> statements) {
  std::string text;
  for (const Statement& statement : statements) text += statement.text;
  return {text, [statements = std::move(statements)](const Threads& threads) {
            for (const Statement& statement : statements) {
              const Threads left = running(threads);
              if (!left.empty()) statement.run(left);
            }
          }};
}

Statement Builder::block(Context context) {
  ++context.depth;
  std::vector<Statement> statements{statement(context)};
  while (budget_ > 0 && (context.depth == 1 || !one_in(3))) {
    statements.push_back(statement(context));
  }
  return sequence(std::move(statements));
}

Statement Builder::branch(Context context) {
  const bool uniform = one_in(4);
  Expression test = condition(context, uniform);
  if (uniform && one_in(4)) {
    // Uniform in fact, though the compiler cannot tell.
    test.text = join("(", test.text, " != (in[g] == 0))");
  }
  if (!uniform) context = diverged(context);
  const Statement yes = block(context);
  const Statement no = one_in(2) ? block(context) : sequence({});
  return {
      join("if (", test.text, ") ", braced(yes), no.text.empty() ? "" : " else " + braced(no),
           "\n"),
      [=](const Threads& threads) {
        const Threads taken = those(threads, [&](const Thread& t) { return test.value(t) != 0; });
        const Threads rest = those(threads, [&](const Thread& t) { return test.value(t) == 0; });
        yes.run(taken);
        no.run(rest);
      }};
}

Statement Builder::loop(Context context) {
  const bool uniform = one_in(2);
  const Expression trips = expression(context, 1, uniform);
  const u32 least = below(3);
  const unsigned level = context.loops++;
  context.uniform = context.uniform && uniform && features_.barriers && !one_in(4);
  context.jumps = context.uniform ? Context::Jumps::uniform : Context::Jumps::any;
  const Statement body = block(context);
  const std::string i = join("i", level);
  const std::string n = join("n", level);
  const std::string head = join("for (i32 ", i, " = 0, ", n, " = ", least, " + i32(u32(",
                                trips.text, ") % 4); ", i, " < ", n, "; ++", i, ") ");
  return {head + braced(body) + "\n", [=](const Threads& threads) {
            std::vector<u64> limits(threads.back()->index + 1);
            for (const Thread* t : threads) limits[t->index] = least + (trips.value(*t) % 4);
            for (u64 trip = 0; trip < least + 3; ++trip) {
              const Threads inside =
                  those(running(threads), [&](const Thread& t) { return trip < limits[t.index]; });
              for (Thread* t : inside) t->counters[level] = trip;
              body.run(inside);
              resume(inside, Flow::continued);
            }
            resume(threads, Flow::broke);
          }};
}

Statement Builder::jump(const Context& context, Flow flow) {
  const bool returns = flow == Flow::returned || flow == Flow::failed;
  Expression test = condition(context, !returns && context.jumps == Context::Jumps::uniform);
  // Code from which every path leaves a loop lies outside it, so its collectives would have other
  // lanes than the model's. The compiler must not find that this jump is always taken.
  if (has_collective_ && context.loops > 0 && flow != Flow::continued) test.text += " && p < 1000";
  const Statement last = flow == Flow::returned ? epilogue() : sequence({});
  const char* keyword = flow == Flow::broke ? "break;\n" : "continue;\n";
  if (returns) keyword = flow == Flow::returned ? "return;\n" : "std::abort();\n";
  const Statement leave = sequence({last, each_thread(keyword, [=](Thread& t) { t.flow = flow; })});
  return {join("if (", test.text, ") ", braced(leave), "\n"), [=](const Threads& threads) {
            leave.run(those(threads, [&](const Thread& t) { return test.value(t) != 0; }));
          }};
}

Statement Builder::reading_phase(Context context) {
  context.reading = true;
  context.jumps = Context::Jumps::none;
  const Statement first = assignment(context);
  return sequence({barrier(), first, one_in(2) ? block(context) : sequence({}), barrier()});
}

Statement Builder::statement(const Context& context) {
  --budget_;
  const bool nests = budget_ > 0 && context.depth < max_depth;
  const bool meets = features_.barriers && context.uniform;
  const bool jumps = context.jumps != Context::Jumps::none;
  struct Choice {
    u32 weight;
    bool allowed;
    std::function<Statement()> make;
  };
  const Choice choices[] = {
      {4, nests, [&] { return branch(context); }},
      {4, nests && context.loops < max_loop_depth, [&] { return loop(context); }},
      {2, jumps, [&] { return jump(context, Flow::broke); }},
      {1, jumps, [&] { return jump(context, Flow::continued); }},
      {1, features_.returns, [&] { return jump(context, Flow::returned); }},
      {4, features_.failures(), [&] { return jump(context, Flow::failed); }},
      {4, meets && !context.reading, [&] { return reading_phase(context); }},
      {1, meets, barrier},
      {1, meets && !features_.returns, [&] { return simdgroup_exchange(); }},
      {4, features_.collectives, [&] { return collective(context); }},
      {3, features_.atomics, [&] { return atomic_update(context); }},
      {3, true, [&] { return store(context); }},
      {3, true, [&] { return assignment(context); }},
  };
  while (true) {
    const Choice& choice = choices[below(std::size(choices))];
    if (choice.allowed && below(4) < choice.weight) return choice.make();
  }
}

}  // namespace fuzz
