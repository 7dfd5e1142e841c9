#pragma once

#include <libtune/search/trial.hpp>

#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace tune {

struct StudyHeader {
  /// What it is a search of, with its number and budget, but no trials.
  SearchReport summary{};
  /// Equal for searches that may continue each other.
  std::string identity{};
  /// All that is needed to set the search up again.
  std::string definition{};
};

/// Studies and their trials, in an SQLite file that threads and processes can share. Every change
/// is on disk when its call returns.
class Store {
 public:
  /// Makes the file, for its owner only, if it is not there. An empty path keeps all in memory.
  explicit Store(std::string path);

  std::int64_t add_study(const StudyHeader& header);
  void set_budget(std::int64_t study, std::size_t budget);
  /// False if the study already has this configuration.
  bool add_trial(std::int64_t study, const Trial& trial);

  [[nodiscard]] std::optional<std::int64_t> latest(const std::string& identity);
  /// Newest first; those of one kernel, unless its name is empty.
  [[nodiscard]] std::vector<std::int64_t> studies(std::size_t most, const std::string& kernel = "");
  /// These throw NotFound for an unknown study.
  [[nodiscard]] SearchReport report(std::int64_t study);
  [[nodiscard]] std::string definition(std::int64_t study);

 private:
  using Row = std::vector<std::optional<Value>>;
  std::vector<Row> query(const char* sql, const Row& arguments = {});

  std::string path_;
  std::shared_ptr<void> database_;
  std::mutex mutex_;
};

/// The store that is used unless another is named.
std::string default_store_path();

}  // namespace tune
