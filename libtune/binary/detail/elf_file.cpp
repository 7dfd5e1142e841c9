#include <libtune/binary/detail/elf_file.hpp>

#include <fmt/format.h>

#include <cstdio>

namespace tune::compile {
namespace {

using OwnedElf = std::unique_ptr<Elf, int (*)(Elf*)>;

bool has_fat_binary_section(Elf* elf) {
  std::size_t names = 0;
  if (elf_getshdrstrndx(elf, &names) != 0) return false;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    GElf_Shdr description;
    const char* name = gelf_getshdr(section, &description) != nullptr
                           ? elf_strptr(elf, names, description.sh_name)
                           : nullptr;
    if (name != nullptr &&
        (std::strcmp(name, ".nv_fatbin") == 0 || std::strcmp(name, "__nv_relfatbin") == 0))
      return true;
  }
  return false;
}

}  // namespace

ElfFile::ElfFile(std::string& bytes, const std::string& file, const char* kind)
    : bytes_(bytes), file_(file), kind_(kind) {
  elf_version(EV_CURRENT);
  elf_.reset(elf_memory(bytes.data(), bytes.size()));
  std::size_t names = 0;
  require(elf_ && gelf_getehdr(elf_.get(), &header_) != nullptr &&
              elf_getshdrstrndx(elf_.get(), &names) == 0,
          "header");
  require(header_.e_ident[EI_CLASS] == ELFCLASS64, "header, which is not for 64 bits");
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf_.get(), section)) != nullptr;) {
    GElf_Shdr description;
    require(gelf_getshdr(section, &description) != nullptr, "section table");
    sections_[string_at(names, description.sh_name)] = description;
  }
  require(!sections_.empty(), "section table");
}

GElf_Shdr ElfFile::section(const std::string& name) const {
  const auto found = sections_.find(name);
  return found == sections_.end() ? GElf_Shdr{} : found->second;
}

std::string_view ElfFile::contents(const std::string& name) const {
  const GElf_Shdr found = section(name);
  require(found.sh_offset <= bytes_.size() && found.sh_size <= bytes_.size() - found.sh_offset,
          "sections");
  return std::string_view(bytes_).substr(found.sh_offset, found.sh_size);
}

std::string ElfFile::string_at(std::size_t section, std::size_t offset) const {
  const char* text = elf_strptr(elf_.get(), section, offset);
  require(text != nullptr, "names");
  return text;
}

void ElfFile::require(bool holds, const char* part) const {
  if (!holds)
    throw Error({file_}, fmt::format("the {} is damaged or cut short, in its {}", kind_, part));
}

bool is_elf_for(std::string_view bytes, int machine) {
  constexpr std::size_t machine_offset = offsetof(Elf64_Ehdr, e_machine);
  return bytes.starts_with(ELFMAG) && bytes.size() > machine_offset + 1 &&
         static_cast<unsigned char>(bytes[machine_offset]) == machine;
}

bool holds_fat_binary(const std::string& path) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"),
                                                             std::fclose);
  if (!file) return false;
  elf_version(EV_CURRENT);
  const OwnedElf whole(elf_begin(fileno(file.get()), ELF_C_READ, nullptr), elf_end);
  if (elf_kind(whole.get()) != ELF_K_AR) return has_fat_binary_section(whole.get());
  for (Elf_Cmd next = ELF_C_READ; next != ELF_C_NULL;) {
    const OwnedElf member(elf_begin(fileno(file.get()), next, whole.get()), elf_end);
    if (has_fat_binary_section(member.get())) return true;
    next = elf_next(member.get());
  }
  return false;
}

}  // namespace tune::compile
