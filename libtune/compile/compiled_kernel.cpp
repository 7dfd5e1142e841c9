#include <libtune/compile/compiled_kernel.hpp>

#include <boost/core/demangle.hpp>

namespace tune {

std::string CompiledKernel::name() const {
  // A C name such as "f" would otherwise be read as the name of a type.
  return symbol.starts_with("_Z") ? boost::core::demangle(symbol.c_str()) : symbol;
}

Block CompiledKernel::block(int threads) const {
  return {.threads = threads,
          .registers = registers,
          .static_shared_bytes = static_shared_bytes,
          .dynamic_shared_bytes = dynamic_shared_bytes.value_or(0),
          .barriers = barriers.value_or(1),
          .max_threads = required_threads.value_or(max_threads.value_or(0))};
}

}  // namespace tune
