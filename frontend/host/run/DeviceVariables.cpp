#include "frontend/host/run/DeviceVariables.h"

#include "frontend/host/run/Reach.h"

namespace gpurace::frontend::host {

static bool hasAttribute(Memory &Host, Value Address, llvm::StringRef Name) {
  return llvm::any_of(Host.All.targets(Address), [&](const Object *Target) {
    return Target->Variable && Target->Variable->hasAttribute(Name);
  });
}

bool isDeviceVariable(Memory &Host, Value Address) {
  return hasAttribute(Host, Address, attribute::Device);
}

Value asKernelsLeftIt(Interpreter &Run, Value Address, Term Bytes) {
  Memory &Host = Run.Host;
  if (!isDeviceVariable(Host, Address))
    return Address;
  Loss How{.KeepsPointers = !hasAttribute(Host, Address, attribute::Stash)};
  if (!How.KeepsPointers) {
    Reach Known(Host);
    for (const llvm::GlobalVariable *Each : Run.Program.DeviceVariables)
      Known.add(Host.address(Run.objectOf(*Each)), {});
    for (const Object *Each : Run.Stashed)
      Known.add(Host.address(*Each), {});
    How.Stored = Known.pool(/*OnlyShown=*/false);
  }
  Object &Copy = Host.create(Filling::Opaque);
  Host.copy(Host.address(Copy), Address, Bytes);
  Host.forget(Copy, {}, How);
  return Host.address(Copy);
}

} // namespace gpurace::frontend::host
