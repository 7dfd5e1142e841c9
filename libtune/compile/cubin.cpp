#include <libtune/compile/compiled_kernel.hpp>

#include <libtune/core/error.hpp>

#include <gelf.h>

#include <cstring>
#include <map>
#include <memory>

namespace tune {
namespace {

constexpr unsigned char entry_symbol_flag = 0x10;
constexpr int reserved_shared_bytes = 1024;

// The records of a .nv.info section.
enum class InfoAttribute : std::uint8_t {
  max_threads = 0x05,
  required_threads = 0x10,
  frame_bytes = 0x11,
  stack_bytes = 0x12,
  registers = 0x2f,
  barriers = 0x4c,
};
constexpr std::uint8_t sized_format = 4;

class CubinReader {
 public:
  CubinReader(std::string& bytes, const std::string& file) : bytes_(bytes), file_(file) {
    elf_version(EV_CURRENT);
    elf_.reset(elf_memory(bytes.data(), bytes.size()));
    std::size_t names = 0;
    require(elf_ && gelf_getehdr(elf_.get(), &header_) != nullptr &&
                elf_getshdrstrndx(elf_.get(), &names) == 0,
            "header");
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf_.get(), section)) != nullptr;) {
      GElf_Shdr description;
      require(gelf_getshdr(section, &description) != nullptr, "section table");
      sections_[string_at(names, description.sh_name)] = description;
    }
    require(sections_.contains(".symtab"), "section table");
  }

  std::vector<CompiledKernel> kernels() {
    // The layout of the flags changed with version 8 of the binary interface.
    const bool recent = header_.e_ident[EI_ABIVERSION] >= 8;
    const unsigned capability = (header_.e_flags >> (recent ? 8 : 0)) & 0xff;
    std::map<std::uint32_t, CompiledKernel> by_symbol;
    const std::string_view symbols = contents(".symtab");
    for (std::uint32_t i = 0; i < symbols.size() / sizeof(Elf64_Sym); ++i) {
      const auto symbol = read<Elf64_Sym>(symbols, i * sizeof(Elf64_Sym));
      if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || (symbol.st_other & entry_symbol_flag) == 0 ||
          symbol.st_shndx == SHN_UNDEF)
        continue;
      by_symbol[i] =
          kernel_named(string_at(sections_[".symtab"].sh_link, symbol.st_name), capability, recent);
    }
    for_each_record(".nv.info", [&](InfoAttribute attribute, std::string_view payload) {
      const bool is_stack =
          attribute == InfoAttribute::frame_bytes || attribute == InfoAttribute::stack_bytes;
      if (attribute != InfoAttribute::registers && !is_stack) return;
      const auto kernel = by_symbol.find(read<std::uint32_t>(payload, 0));
      if (kernel == by_symbol.end()) return;
      // A stack whose size depends on recursion is given as -1.
      int& field = is_stack ? kernel->second.stack_bytes : kernel->second.registers;
      field = std::max(field, read<std::int32_t>(payload, 4));
    });
    std::vector<CompiledKernel> found;
    for (auto& [symbol, kernel] : by_symbol) {
      require(kernel.registers > 0, "register count");
      found.push_back(std::move(kernel));
    }
    return found;
  }

 private:
  void require(bool holds, const char* part) const {
    if (!holds)
      throw Error({file_}, std::string("the cubin is damaged or cut short, in its ") + part);
  }

  template <class T>
  [[nodiscard]] T read(std::string_view data, std::size_t offset) const {
    require(offset + sizeof(T) <= data.size(), "records");
    T value;
    std::memcpy(&value, data.data() + offset, sizeof(T));
    return value;
  }

  [[nodiscard]] std::string string_at(std::size_t section, std::size_t offset) const {
    const char* text = elf_strptr(elf_.get(), section, offset);
    require(text != nullptr, "names");
    return text;
  }

  [[nodiscard]] std::string_view contents(const std::string& name) const {
    const auto found = sections_.find(name);
    if (found == sections_.end()) return {};
    const GElf_Shdr& section = found->second;
    require(
        section.sh_offset <= bytes_.size() && section.sh_size <= bytes_.size() - section.sh_offset,
        "sections");
    return std::string_view(bytes_).substr(section.sh_offset, section.sh_size);
  }

  // A record is a format, an attribute and two more bytes: its value, or the size of its payload.
  template <class Visit>
  void for_each_record(const std::string& section, Visit visit) const {
    for (std::string_view rest = contents(section); !rest.empty();) {
      const auto last = read<std::uint16_t>(rest, 2);
      const std::size_t size = rest[0] == sized_format ? last : 0;
      require(4 + size <= rest.size(), "records");
      visit(static_cast<InfoAttribute>(rest[1]),
            rest[0] == sized_format ? rest.substr(4, size) : rest.substr(2, 2));
      rest.remove_prefix(4 + size);
    }
  }

  CompiledKernel kernel_named(const std::string& symbol, unsigned capability, bool recent) {
    CompiledKernel kernel{.symbol = symbol, .architecture = "sm_" + std::to_string(capability)};
    const std::uint64_t shared = sections_[".nv.shared." + symbol].sh_size;
    require(shared <= INT32_MAX, "shared memory");
    // From Hopper on, the section includes the driver's reserve.
    kernel.static_shared_bytes =
        std::max(0, static_cast<int>(shared) - (capability >= 90 ? reserved_shared_bytes : 0));
    kernel.barriers =
        recent ? 0 : static_cast<int>((sections_[".text." + symbol].sh_flags >> 20) & 0x1f);
    for_each_record(".nv.info." + symbol, [&](InfoAttribute attribute, std::string_view payload) {
      if (attribute == InfoAttribute::barriers) kernel.barriers = read<std::uint8_t>(payload, 0);
      if (attribute != InfoAttribute::max_threads && attribute != InfoAttribute::required_threads)
        return;
      double threads = 1;
      for (const std::size_t offset : {0, 4, 8}) threads *= read<std::uint32_t>(payload, offset);
      require(threads >= 1 && threads <= INT32_MAX, "launch bounds");
      (attribute == InfoAttribute::max_threads ? kernel.max_threads : kernel.required_threads) =
          static_cast<int>(threads);
    });
    return kernel;
  }

  const std::string& bytes_;
  const std::string& file_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_{nullptr, elf_end};
  GElf_Ehdr header_{};
  std::map<std::string, GElf_Shdr> sections_;
};

}  // namespace

bool is_cubin(std::string_view bytes) {
  constexpr std::size_t machine_offset = offsetof(Elf64_Ehdr, e_machine);
  return bytes.starts_with(ELFMAG) && bytes.size() > machine_offset + 1 &&
         static_cast<unsigned char>(bytes[machine_offset]) == EM_CUDA;
}

std::vector<CompiledKernel> parse_cubin(std::string bytes, const std::string& file) {
  if (!is_cubin(bytes) || bytes[EI_CLASS] != ELFCLASS64)
    throw Error({file}, "this is not a 64-bit cubin");
  return CubinReader(bytes, file).kernels();
}

}  // namespace tune
