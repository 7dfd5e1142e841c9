#pragma once

#include <libtune/base/error.hpp>

#include <gelf.h>

#include <cstring>
#include <map>
#include <memory>
#include <string>
#include <string_view>

namespace tune::compile {

/// The sections of a 64-bit ELF file in memory. Whatever is damaged gives an Error.
class ElfFile {
 public:
  /// `kind` is what messages call it. The bytes and the file's name must outlive this.
  ElfFile(std::string& bytes, const std::string& file, const char* kind);

  [[nodiscard]] const GElf_Ehdr& header() const { return header_; }
  /// All zero, or empty, if there is no such section.
  [[nodiscard]] GElf_Shdr section(const std::string& name) const;
  [[nodiscard]] std::string_view contents(const std::string& name) const;
  [[nodiscard]] std::string string_at(std::size_t section, std::size_t offset) const;

  void require(bool holds, const char* part) const;

  template <class T>
  [[nodiscard]] T read(std::string_view data, std::size_t offset) const {
    require(offset + sizeof(T) <= data.size(), "records");
    T value;
    std::memcpy(&value, data.data() + offset, sizeof(T));
    return value;
  }

 private:
  const std::string& bytes_;
  const std::string& file_;
  const char* kind_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_{nullptr, elf_end};
  GElf_Ehdr header_{};
  std::map<std::string, GElf_Shdr> sections_;
};

bool is_elf_for(std::string_view bytes, int machine);

/// Whether an object, a library, an archive or a program has CUDA code in it.
bool holds_fat_binary(const std::string& path);

}  // namespace tune::compile
