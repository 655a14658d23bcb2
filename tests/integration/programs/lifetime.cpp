// Uses Ingot before main starts, or while the process ends, in the way that SCENE names.

#include <atomic>
#include <string_view>
#include <thread>

#include <ingot/ingot.hpp>

#include "callee.hpp"
#include "require.hpp"

using namespace ingot;

namespace {

bool scene_is(std::string_view name) {
  const char* scene = std::getenv("SCENE");
  return scene != nullptr && scene == name;
}

/// Its callee's file comes later on the link line, so that file's own constructors run later.
Array<int> count_from(int first) {
  const Array<int> out(3);
  parallel_for(3, [=](Index i) { out[i] = add_elsewhere(first, static_cast<int>(i)); });
  return out;
}

void count_and_check() { REQUIRE(count_from(4).to_vector() == std::vector{4, 5, 6}); }

/// Made before Ingot starts, and so destroyed after whatever Ingot makes.
struct Early {
  std::vector<Array<int>> arrays;
  std::vector<Queue> queues;

  Early() {
    if (scene_is("constructor")) count_and_check();
  }
  Early(const Early&) = delete;
  Early& operator=(const Early&) = delete;
  ~Early() {
    if (!scene_is("destructor")) return;
    try {
      count_and_check();
    } catch (const CommandBufferError& error) {
      // NVIDIA's driver started after this object did, and so has shut down already.
      REQUIRE(std::string_view(error.what()).find("(cuda:0) is closed") != std::string_view::npos);
    }
  }
} early;

/// Returns once a detached thread is busy with `step`, which it repeats for ever.
void leave_running(void (*step)(int)) {
  static std::atomic<int> steps = 0;
  std::thread([step] {
    while (true) step(steps++);
  }).detach();
  while (steps < 3) std::this_thread::yield();
}

void compile_anew(int number) {
  parallel_for(
      1, [](Index, View<int> out, int value) { out[0] = value; }, Array<int>(1),
      specialize(number));
}

}  // namespace

int main() try {
  if (scene_is("static arrays")) {
    early.arrays.push_back(count_from(1));
    early.queues.emplace_back();
    static const Array<int> local = count_from(2);
    thread_local const Array<int> own = count_from(3);
  } else if (scene_is("launching thread")) {
    leave_running([](int number) { count_from(number); });
  } else if (scene_is("waiting thread")) {
    leave_running([](int) { count_and_check(); });
  } else if (scene_is("compiling thread")) {
    leave_running(compile_anew);
  } else if (scene_is("queued work")) {
    for (int i = 0; i < 1000; ++i) count_from(i);
  } else if (scene_is("exit from a thread")) {
    const Array<int> held = count_from(1);
    std::thread([] { std::exit(EXIT_SUCCESS); }).join();
  } else {
    count_and_check();
  }
} catch (const Error& error) {
  std::fputs(error.what(), stderr);
  return EXIT_FAILURE;
}
