#include "launch/listing.hpp"

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "base/file.hpp"
#include "base/settings.hpp"
#include "launch/facts.hpp"
#include "launch/serialize.hpp"

namespace ingot {
namespace {

constinit thread_local detail::CodeCapture* innermost_capture = nullptr;

}  // namespace

detail::CodeCapture::CodeCapture() : outer(std::exchange(innermost_capture, this)) {}
detail::CodeCapture::~CodeCapture() { innermost_capture = outer; }
bool detail::CodeCapture::ends_in_error() const {
  return !kernels.empty() && !kernels.back().error.empty();
}

namespace launcher {
namespace {

template <class List>
void add_to_captures(const std::string& key, List list) {
  for (auto* capture = innermost_capture; capture != nullptr; capture = capture->outer) {
    if (std::ranges::find(capture->keys, key) != capture->keys.end()) continue;
    capture->kernels.push_back(list());
    capture->keys.push_back(key);
  }
}

/// A name is only text: nothing in it can lead out of the folder.
std::string file_stem(const std::string& name, const std::string& key) {
  std::string stem = name.substr(0, 100);
  std::ranges::replace_if(
      stem, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  return stem + "-" + key.substr(0, 8);
}

void dump_file(const std::string& name, const std::string& text) {
  if (text.empty()) return;
  const std::filesystem::path folder = settings().dump_dir;
  std::error_code ignored;
  std::filesystem::create_directories(folder, ignored);
  try {
    write_file(folder / name, text);
  } catch (const Error& cause) {
    throw Error("cannot write " + (folder / name).string() + ": " + cause.what() +
                ". Set INGOT_DUMP to a folder that can be written, or unset it.");
  }
}

void dump_stages(const KernelCode& code, const std::string& key, const targets::Target& target) {
  const std::string stem = file_stem(code.name, key);
  dump_file(stem + ".extracted.ll", code.code(Stage::extracted));
  dump_file(stem + ".specialized.ll", code.code(Stage::specialized));
  dump_file(stem + ".optimized.ll", code.code(Stage::optimized));
  dump_file(stem + target.extension, code.code(Stage::native));
  dump_file(stem + ".error.txt", code.error);
}

}  // namespace

KernelCode list_code(const compiler::Request& request, const abi::Facts& facts,
                     const targets::Target& target) {
  KernelCode code{.name = request.name, .stages = {}, .error = {}, .explanation = {}};
  const compiler::Observer observer = [&](Stage stage, std::string text) {
    code.stages[static_cast<std::size_t>(stage)] = std::move(text);
  };
  try {
    const compiler::Analysis analysis = compiler::analyze(request, observer);
    for (const auto& notes :
         {target.build(request, analysis, facts, observer).notes, analysis.notes}) {
      for (const std::string& note : notes) code.explanation += "- " + note + "\n";
    }
  } catch (const CompileError& error) {
    code.error = error.what();
  }
  return code;
}

bool is_listing() { return innermost_capture != nullptr || !settings().dump_dir.empty(); }

void capture(const Program& program, const abi::Facts& facts, const targets::Target& target,
             const char* error) {
  if (innermost_capture == nullptr) return;
  add_to_captures(program.key() + to_bytes(facts) + target.name(), [&] {
    KernelCode code = list_code(program.request(), facts, target);
    code.error = error;
    return code;
  });
}

void dump(const Program& program, const abi::Facts& facts, const targets::Target& target,
          const std::string& key) {
  const Settings& settings = base::settings();
  if (settings.dump_dir.empty()) return;
  if (settings.dump_stages) dump_stages(list_code(program.request(), facts, target), key, target);
  if (settings.dump_target.empty()) return;
  const targets::Target& other = targets::choose(Device(), targets::parse(settings.dump_target));
  if (other.extension == std::string_view(target.extension)) return;
  const std::string file = file_stem(program.name(), key) + other.extension;
  try {
    compiler::Request request = program.request();
    request.traits = other.traits();
    const compiler::Analysis analysis = compiler::analyze(request, {});
    const abi::Facts moved = facts_for_gpu(facts, program.analysis(), analysis);
    dump_file(file, other.build(request, analysis, moved, {}).code);
  } catch (const CompileError& error) {
    dump_file(file + ".error.txt", error.what());
  }
}

void report_refusal(const compiler::Request& request, const std::string& key) {
  const targets::Target& host = targets::choose(Device());
  const auto list = [&] { return list_code(request, {}, host); };
  add_to_captures(key, list);
  if (!settings().dump_dir.empty()) dump_stages(list(), key, host);
}

}  // namespace launcher
}  // namespace ingot
