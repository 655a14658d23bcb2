// A whole kernel: its geometry, its variables, and the digest that it leaves.

#include <algorithm>

#include "fuzz/builder.hpp"

namespace fuzz {

Builder::Builder(u64 seed) : state_(seed << 32U) {
  using Size = std::array<u32, 3>;
  geometry_.groups = pick<Size>({{1, 1, 1}, {2, 1, 1}, {3, 1, 1}, {2, 2, 1}});
  geometry_.threads =
      one_in(3)
          ? pick<Size>(
                {{8, 8, 1}, {16, 3, 1}, {5, 7, 1}, {32, 2, 1}, {40, 2, 1}, {4, 4, 3}, {1, 36, 1}})
          : Size{pick({1U, 5U, 16U, 32U, 32U, 33U, 48U, 64U, 64U, 96U, 100U, 256U}), 1, 1};
  features_ = {.barriers = one_in(2),
               .collectives = !one_in(3),
               .atomics = one_in(3),
               .returns = one_in(2),
               .private_array = one_in(4)};
  variables_.resize(2 + below(max_variables - 1));
  for (Type& type : variables_) type = any_type();
  budget_ = 4 + static_cast<int>(below(8));
}

Statement Builder::prologue() {
  const u32 size = geometry_.group_size();
  const bool flat = geometry_.groups[1] == 1 && geometry_.threads[0] == size;
  std::vector<Statement> statements{
      {join("const u32 t = thread_index_in_threadgroup();\n",
            "const u32 x = ingot_thread_position(0), y = ingot_thread_position(1);\n",
            "const u32 group = ingot_group_position(1) * ", geometry_.groups[0],
            " + ingot_group_position(0);\n", "const u32 g = group * ", size, flat ? " + x" : " + t",
            ";\n"),
       [](const Threads&) {}}};
  for (unsigned number = 0; number < variables_.size(); ++number) {
    const Type type = variables_[number];
    Expression start{word, "in[g]", [](const Thread& t) { return input_word(t.rank); }};
    if (number > 0) start = one_in(2) ? affine({}, type) : uniform_leaf({});
    statements.push_back(
        each_thread(join(type.name(), " v", number, " = ", type.cast(start.text), ";\n"),
                    [=](Thread& t) { t.variables[number] = type.wrap(start.value(t)); }));
  }
  if (features_.private_array) {
    statements.push_back(each_thread("u32 local[private_size] = {g, p, 3};\n",
                                     [](Thread& t) { t.local = {t.rank, t.group->parameter, 3}; }));
  }
  if (features_.barriers) {
    statements.push_back(each_thread(join("const View<u32> shared = threadgroup_array<u32, ", size,
                                          ">();\nshared[t] = g * 77;\n"),
                                     [](Thread& t) { t.group->shared[t.index] = t.rank * 77; }));
  }
  if (features_.barriers && features_.atomics) {
    statements.push_back(
        {"const View<u32> tally = threadgroup_array<u32, tally_size>();\n"
         "if (t == 0) tally[0] = tally[1] = tally[2] = tally[3] = 0;\n"
         "threadgroup_barrier(mem_flags::threadgroup);\n",
         [](const Threads&) {}});
  }
  return sequence(statements);
}

Statement Builder::epilogue() const {
  const auto count = static_cast<unsigned>(variables_.size());
  const u32 start = geometry_.region(region_count - 1);
  std::string digest = "0";
  for (unsigned v = 0; v < count; ++v) {
    const std::string high = variables_[v].bits == 64 ? join(" + u32(v", v, " >> 32) * 5") : "";
    digest = join("(", digest, ") * 33 + u32(v", v, ")", high);
  }
  return each_thread(
      join("out[", start, " + g] = ", digest, ";\n"), [start, types = variables_](Thread& t) {
        u32 sum = 0;
        for (unsigned v = 0; v < types.size(); ++v) {
          sum =
              (sum * 33) + t.variables[v] + (types[v].bits == 64 ? (t.variables[v] >> 32U) * 5 : 0);
        }
        t.group->out[start + t.rank] = sum;
      });
}

Program Builder::program() {
  return {geometry_, below(1000), sequence({prologue(), block({}), epilogue()})};
}

Program generate(u64 seed) { return Builder(seed).program(); }

std::string Program::source(const std::string& name) const {
  const auto& [groups, threads] = geometry;
  return join("// groups {", groups[0], ", ", groups[1], "}, threads {", threads[0], ", ",
              threads[1], ", ", threads[2], "}, p = ", parameter, "\nvoid ", name,
              "(View<const u32> in, View<const u8> bytes, View<u32> out, u32 p) {\n", body.text,
              "}\n");
}

Result Program::expected() const {
  const u32 size = geometry.group_size();
  std::vector<u32> out(geometry.region(region_count), initial_output);
  bool fails = false;
  for (u32 index = 0; index < geometry.group_count(); ++index) {
    Group group{index, parameter, out, std::vector<u32>(size)};
    std::vector<Thread> threads;
    threads.reserve(size);
    Threads all;
    for (u32 t = 0; t < size; ++t) {
      all.push_back(&threads.emplace_back(Thread{&group, t, (index * size) + t}));
    }
    body.run(all);
    fails |= std::ranges::any_of(threads, [](const Thread& t) { return t.flow == Flow::failed; });
  }
  return {out, fails};
}

}  // namespace fuzz
