#include <libtune/binary/compiled_kernel.hpp>

#include <libtune/binary/detail/elf_file.hpp>
#include <libtune/binary/parse.hpp>

#include <nlohmann/json.hpp>

// LLVM's "User Guide for AMDGPU Backend" describes the metadata.
namespace tune {
namespace {

constexpr std::uint32_t metadata_note = 32;

std::string_view metadata_of(const compile::ElfFile& elf) {
  const auto padded = [](std::size_t size) { return (size + 3) / 4 * 4; };
  const std::string_view notes = elf.contents(".note");
  for (std::size_t at = 0;;) {
    const auto note = elf.read<Elf64_Nhdr>(notes, at);
    const std::size_t start = at + sizeof(note) + padded(note.n_namesz);
    elf.require(start + note.n_descsz <= notes.size(), "notes");
    if (note.n_type == metadata_note) return notes.substr(start, note.n_descsz);
    at = start + padded(note.n_descsz);
  }
}

CompiledKernel amd_kernel(const nlohmann::json& entry, const std::string& processor) {
  // What the compiler assumes of a kernel that has no launch bounds.
  constexpr int unbounded_threads = 1024;
  CompiledKernel kernel{
      .symbol = entry.at(".name"),
      .architecture = processor,
      .registers = entry.at(".vgpr_count"),
      .static_shared_bytes = entry.at(".group_segment_fixed_size"),
      .stack_bytes = entry.at(".private_segment_fixed_size"),
      .spill_store_bytes = 4 * int{entry.value(".vgpr_spill_count", std::uint16_t{0})},
      .shows_launch_bounds = true,
      .accumulator_registers = entry.value(".agpr_count", 0),
      .scalar_registers = entry.at(".sgpr_count")};
  // Where both kinds share one file, the count of VGPRs takes the AGPRs in.
  if (processor != "gfx908")
    kernel.registers = std::max(0, kernel.registers - kernel.accumulator_registers);
  if (const int most = entry.at(".max_flat_workgroup_size"); most < unbounded_threads)
    kernel.max_threads = most;
  if (const auto sizes = entry.value(".reqd_workgroup_size", Dimensions{}); volume(sizes) > 0)
    kernel.required_threads = static_cast<int>(std::min<double>(volume(sizes), INT32_MAX));
  const bool is_rdna = processor.starts_with("gfx1");
  if (is_rdna && entry.at(".wavefront_size") == 64) kernel.architecture += "-wave64";
  return kernel;
}

}  // namespace

bool is_amd_code_object(std::string_view bytes) { return compile::is_elf_for(bytes, EM_AMDGPU); }

std::vector<CompiledKernel> parse_amd_code_object(std::string bytes, const std::string& file) try {
  const compile::ElfFile elf(bytes, file, "code object");
  const nlohmann::json metadata = nlohmann::json::from_msgpack(metadata_of(elf));
  // Such as "amdgcn-amd-amdhsa--gfx90a:xnack-".
  std::string processor = metadata.value("amdhsa.target", "gfx");
  processor = processor.substr(0, processor.find(':'));
  processor.erase(0, processor.find("gfx"));
  std::vector<CompiledKernel> kernels;
  for (const nlohmann::json& entry : metadata.at("amdhsa.kernels"))
    kernels.push_back(amd_kernel(entry, processor));
  return kernels;
} catch (const nlohmann::json::exception&) {
  throw Error({file}, "the code object is damaged or cut short, in its metadata");
}

}  // namespace tune
