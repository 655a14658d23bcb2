// Each kernel is one object file that needs only the C library, so LLVM's run-time linker is
// enough.

#include "targets/cpu/codegen/loader.hpp"

#include <llvm/ExecutionEngine/RuntimeDyld.h>
#include <llvm/ExecutionEngine/SectionMemoryManager.h>
#include <llvm/Object/ObjectFile.h>

#include <ingot/core/errors.hpp>

#include "targets/cpu/codegen/host.hpp"

namespace ingot::cpu {
namespace {

class Memory : public llvm::SectionMemoryManager {
 public:
  /// One reservation keeps code and constants within reach of 32-bit offsets.
  explicit Memory(std::size_t object_bytes)
      : SectionMemoryManager(nullptr, true), table_bytes_(object_bytes / 3) {}

  /// LLVM leaves out the table of addresses that its stubs for calls jump through, and would map
  /// that apart, perhaps out of reach. An entry has a third of the size of its relocation.
  void reserveAllocationSpace(std::uintptr_t code, llvm::Align code_alignment,
                              std::uintptr_t constants, llvm::Align constant_alignment,
                              std::uintptr_t data, llvm::Align data_alignment) override {
    SectionMemoryManager::reserveAllocationSpace(
        code, code_alignment, constants, constant_alignment, data + table_bytes_, data_alignment);
  }

  std::uint64_t getSymbolAddress(const std::string& name) override {
    calls_libraries = true;
    void* address = library_function(name);
    if (address != nullptr) return reinterpret_cast<std::uint64_t>(address);
    missing = name;
    return 1;  // With 0, LLVM would end the process.
  }

  // Kernels never unwind.
  void registerEHFrames(std::uint8_t* /*frames*/, std::uint64_t /*at*/,
                        std::size_t /*size*/) override {}

  std::string missing;
  bool calls_libraries = false;

 private:
  std::size_t table_bytes_;
};

}  // namespace

LoadedCode load_object(const std::string& object, const std::string& symbol) {
  const auto fail = [&](const std::string& reason) {
    return CompileError("cannot load " + symbol + ": " + reason);
  };
  auto file = llvm::object::ObjectFile::createObjectFile(llvm::MemoryBufferRef(object, symbol));
  if (!file) throw fail(toString(file.takeError()));
  const auto memory = std::make_shared<Memory>(object.size());
  llvm::RuntimeDyld linker(*memory, *memory);
  linker.loadObject(**file);
  if (!linker.hasError()) linker.resolveRelocations();
  if (linker.hasError()) throw fail(linker.getErrorString().str());
  if (!memory->missing.empty()) {
    throw fail("this machine's C library has no " + memory->missing + ". Update glibc and libgcc.");
  }
  if (std::string problem; memory->finalizeMemory(&problem)) throw fail(problem);
  return {{memory, linker.getSymbolLocalAddress(symbol)}, memory->calls_libraries};
}

}  // namespace ingot::cpu
