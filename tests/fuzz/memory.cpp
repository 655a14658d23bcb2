// Statements that write. A thread writes only what it owns, or uses an atomic that commutes.

#include <algorithm>
#include <iterator>

#include "fuzz/builder.hpp"

namespace fuzz {
namespace {

struct AtomicUpdate {
  const char* before;
  const char* after;
  u32 (*apply)(u32 old, u32 value);
};

constexpr AtomicUpdate updates[] = {
    {" += (", ")", [](u32 old, u32 value) { return old + value; }},
    {" -= (", ")", [](u32 old, u32 value) { return old - value; }},
    {" ^= (", ")", [](u32 old, u32 value) { return old ^ value; }},
    {" |= (", ")", [](u32 old, u32 value) { return old | value; }},
    {" &= (", ")", [](u32 old, u32 value) { return old & value; }},
    {" *= (", " | 1U)", [](u32 old, u32 value) { return old * (value | 1U); }},
    {".min(", ")", [](u32 old, u32 value) { return std::min(old, value); }},
    {".max(", ")", [](u32 old, u32 value) { return std::max(old, value); }},
};
constexpr u32 counters_per_update = counter_count / std::size(updates);

/// An element of `out` that no other thread touches.
Expression own_element(const Geometry& geometry, u32 choice) {
  const u32 start = geometry.region(std::min(choice, 3U));
  const u32 last = geometry.grid_size() - 1;
  if (choice < 2)
    return {word, join(start, " + g"), [=](const Thread& t) { return start + t.rank; }};
  if (choice == 2) {
    return {word, join(start + last, " - g"),
            [=](const Thread& t) { return start + last - t.rank; }};
  }
  // Regions 3 to 5 are interleaved.
  const u32 first = start + (choice - 3);
  return {word, join(first, " + Index{g} * 3"),
          [=](const Thread& t) { return first + (t.rank * 3); }};
}

}  // namespace

Statement Builder::assignment(const Context& context) {
  const unsigned target = any_variable();
  const Type type = variables_[target];
  const Expression e = expression(context);
  if (one_in(4)) {
    return each_thread(join("v", target, " = ", type.cast(e.text), ";\n"),
                       [=](Thread& t) { t.variables[target] = type.wrap(e.value(t)); });
  }
  const std::string wide = type.bits == 64 ? "u64" : "u32";
  const std::string sum = join(wide, "(v", target, ") * 3 + ", wide, "(", e.text, ")");
  return each_thread(join("v", target, " = ", type.cast(sum), ";\n"), [=](Thread& t) {
    t.variables[target] = type.wrap((t.variables[target] * 3) + e.value(t));
  });
}

Statement Builder::store(const Context& context) {
  const Expression e = expression(context, 1);
  const std::string add = join("] += u32(", e.text, ");\n");
  if (features_.private_array && one_in(2)) {
    const Expression at = leaf(context);
    return each_thread(join("local[u32(", at.text, ") % private_size", add),
                       [=](Thread& t) { t.local[at.value(t) % private_size] += e.value(t); });
  }
  if (features_.barriers && !context.reading && !one_in(3)) {
    return each_thread("shared[t" + add,
                       [=](Thread& t) { t.group->shared[t.index] += e.value(t); });
  }
  const Expression at = own_element(geometry_, below(region_count - 1));
  if (one_in(2)) {
    return each_thread(join("out[", at.text, add),
                       [=](Thread& t) { t.group->out[at.value(t)] += e.value(t); });
  }
  return each_thread(join("out[", at.text, "] = u32(", e.text, ");\n"),
                     [=](Thread& t) { t.group->out[at.value(t)] = e.value(t); });
}

Statement Builder::atomic_update(const Context& context) {
  const Expression e = expression(context, 1);
  const u32 kind = below(std::size(updates));
  const AtomicUpdate update = updates[kind];
  const std::string operation = join(update.before, word.cast(e.text), update.after);
  if (one_in(4)) {
    const unsigned target = any_variable();
    const Type type = variables_[target];
    const Expression at = own_element(geometry_, below(region_count - 1));
    const std::string result = type.cast(join("atomic(out[", at.text, "])", operation));
    return each_thread(join("v", target, " = ", result, ";\n"), [=](Thread& t) {
      u32& element = t.group->out[at.value(t)];
      element = update.apply(element, e.value(t));
      t.variables[target] = type.wrap(element);
    });
  }
  const Expression at = expression(context, 0, one_in(3));
  if (features_.barriers && !context.reading && one_in(2)) {
    return each_thread(
        join("atomic(tally[u32(", at.text, ") % tally_size]) += u32(", e.text, ");\n"),
        [=](Thread& t) { t.group->tally[at.value(t) % tally_size] += e.value(t); });
  }
  const u32 first = kind * counters_per_update;
  const std::string index = join(first, " + u32(", at.text, ") % ", counters_per_update);
  return each_thread(join("atomic(out[", index, "])", operation, ";\n"), [=](Thread& t) {
    u32& counter = t.group->out[first + (at.value(t) % counters_per_update)];
    counter = update.apply(counter, e.value(t));
  });
}

/// Reads the threadgroup memory of another lane. Needs every thread of the group.
Statement Builder::simdgroup_exchange() {
  const unsigned target = any_variable();
  const Type type = variables_[target];
  const u32 mask = 1 + below(31);
  const u32 size = geometry_.group_size();
  const std::string barrier = "simdgroup_barrier(mem_flags::threadgroup);\n";
  const std::string other = join("shared[(t ^ ", mask, ") < ", size, " ? t ^ ", mask, " : t]");
  return each_thread(join(barrier, "v", target, " ^= ", type.cast(other), ";\n", barrier),
                     [=](Thread& t) {
                       const u32 source = (t.index ^ mask) < size ? t.index ^ mask : t.index;
                       t.variables[target] ^= type.wrap(t.group->shared[source]);
                     });
}

}  // namespace fuzz
