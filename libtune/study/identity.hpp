#pragma once

#include <libtune/device/device.hpp>
#include <libtune/spec/kernel.hpp>
#include <libtune/study/store.hpp>

namespace tune {

/// What a study's identity covers beyond its spec and its device.
struct StudyContext {
  /// The benchmark's command, or a name that the user gives in its place.
  std::string label{};
  /// From source_digest().
  std::string source{};
  /// Where the command runs, relative to the store. Empty if that may be anywhere.
  std::string folder{};
};

/// Of the code, its own headers and its options, wherever they lie. Empty if there is no source.
std::string source_digest(const SourceDescription& source);

/// Equal for searches that measure the same thing. The model's side of the spec is left out, so
/// that refining it does not cut a search off.
std::string study_identity(const Kernel& kernel, const Device& device, const StudyContext& context);

/// Gives the study's present identity to one from store schema 1, whose own covered neither the
/// launch nor the source nor the folder, if it has the same launch.
void adopt_older_study(Store& store, const Kernel& kernel, const Device& device,
                       const StudyContext& context);

}  // namespace tune
