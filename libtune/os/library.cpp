#include <libtune/os/library.hpp>

#include <libtune/base/error.hpp>

#include <dlfcn.h>

namespace tune {

std::optional<Library> Library::open(const std::string& name) {
  void* handle = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
  return handle != nullptr ? std::optional(Library(handle, name)) : std::nullopt;
}

void* Library::address(const char* name) const {
  void* found = dlsym(handle_, name);
  if (found == nullptr) throw Error(name_ + " has no function " + name + "; it may be too old");
  return found;
}

}  // namespace tune
