#pragma once

#include <libtune/rank/stages.hpp>

#include <map>

/// What passes between libtune and the process that runs one compile.
namespace tune::compile {

struct WorkerJob {
  std::string nvrtc_library;
  std::string source_text;
  std::string kernel;
  std::vector<std::string> flags;
  /// Texts that stand in for the files of those names.
  std::map<std::string, std::string> headers;
};

std::string job_bytes(const WorkerJob& job);

/// From what a worker prints, which is also what the cache keeps. Nothing if that is damaged.
std::optional<Artifact> artifact_of(const std::string& report);

}  // namespace tune::compile
