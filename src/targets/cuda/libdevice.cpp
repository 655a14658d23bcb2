#include "targets/cuda/libdevice.hpp"

#include <cstdlib>
#include <fstream>
#include <sstream>
#include <vector>

#include <ingot/core/errors.hpp>
#include <ingot/launch/libdevice.hpp>

#include "compiler/embedded.hpp"
#include "runtime/settings.hpp"

namespace ingot::cuda {
namespace {

Libdevice read(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  if (!text.str().starts_with("BC")) return {};
  return {path, *new std::string(text.str())};
}

Libdevice find() {
  if (const std::string& path = runtime::settings().libdevice; !path.empty()) {
    const Libdevice named = read(path);
    if (named.bytes.empty()) {
      throw Error("INGOT_LIBDEVICE is '" + path + "', which is not a bitcode file. " +
                  libdevice_advice);
    }
    return named;
  }
  if (!compiler::embedded_libdevice().empty()) return {"built in", compiler::embedded_libdevice()};
  std::vector<std::string> roots;
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"}) {
    if (const char* root = std::getenv(variable)) roots.emplace_back(root);
  }
  roots.insert(roots.end(), {"/usr/local/cuda", "/opt/cuda", "/usr/lib/cuda"});
  for (const std::string& root : roots) {
    const Libdevice found = read(root + "/nvvm/libdevice/libdevice.10.bc");
    if (!found.bytes.empty()) return found;
  }
  return read("/usr/lib/nvidia-cuda-toolkit/libdevice/libdevice.10.bc");
}

}  // namespace

const Libdevice& libdevice() {
  static const Libdevice found = find();
  return found;
}

}  // namespace ingot::cuda

std::string ingot::libdevice_source() { return cuda::libdevice().source; }
