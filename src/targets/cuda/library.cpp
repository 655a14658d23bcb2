// Loads PTX and cubins that another compiler made.

#include "launch/library.hpp"

#include "launch/names.hpp"
#include "runtime/dispatch.hpp"
#include "runtime/executables.hpp"
#include "targets/cuda/backend.hpp"
#include "targets/cuda/function.hpp"
#include "targets/cuda/signatures.hpp"

namespace ingot {
namespace cuda {
namespace {

using launcher::Signature;

/// A kernel that takes its parameters one by one.
class ForeignFunction final : public Function {
 public:
  ForeignFunction(std::shared_ptr<const Module> module, const Signature& signature,
                  const std::shared_ptr<const compiler::KernelInfo>& info)
      : Function(std::move(module), signature.name, runtime::register_kernel(info), info) {
    for (const LibraryParameter& parameter : signature.parameters) sizes_.push_back(parameter.size);
  }

  void launch(const runtime::Command& command, abi::LaunchHeader /*header*/,
              StreamHandle stream) const override {
    std::vector<const void*> parameters;
    parameters.reserve(sizes_.size());
    const std::byte* next = command.block.data();
    for (const std::size_t size : sizes_) parameters.push_back(std::exchange(next, next + size));
    launch_grid(command.groups, command.threads, command.threadgroup_bytes - static_bytes(),
                parameters.data(), stream);
  }

 private:
  std::vector<std::size_t> sizes_;
};

std::vector<Signature> signatures_of(const std::string& code, const std::string& origin) {
  const auto refuse = [&](const std::string& reason) {
    return CompileError("cannot load " + origin + ": " + reason +
                        ". Make the code with nvcc -ptx or nvcc -cubin.");
  };
  if (code.starts_with("\177ELF")) {
    if (auto signatures = cubin_signatures(code)) return std::move(*signatures);
    throw refuse("it is an ELF file, but not a whole cubin");
  }
  // A text buffer may end in its terminator.
  const std::size_t last = code.find_last_not_of('\0');
  if (last == std::string::npos) throw refuse("it is empty");
  if (code.find('\0') < last) throw refuse("it is neither PTX nor a cubin");
  return ptx_signatures(code);
}

}  // namespace
}  // namespace cuda

launcher::LoadedFunctions launcher::load_cuda_library(Device device, const std::string& code,
                                                      const std::string& origin) {
  const std::vector<Signature> signatures = cuda::signatures_of(code, origin);
  if (!device.is_gpu()) {
    throw CompileError("cannot load " + origin +
                       " on the CPU: PTX and cubins run only on an NVIDIA GPU. Choose one with "
                       "set_device, or write the kernel in C++ and use launch.");
  }
  const auto module = std::make_shared<cuda::Module>(cuda::context_of(device), code, origin);
  LoadedFunctions functions;
  for (const Signature& signature : signatures) {
    const auto info = std::make_shared<compiler::KernelInfo>();
    info->name = function_name(signature.name);
    const auto function = std::make_shared<cuda::ForeignFunction>(module, signature, info);
    functions.push_back(native_function(signature, device, function->static_bytes(),
                                        runtime::keep_for_work(device, function)));
  }
  return functions;
}

}  // namespace ingot
