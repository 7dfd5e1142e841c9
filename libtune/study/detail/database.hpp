#pragma once

#include <libtune/base/assert.hpp>
#include <libtune/base/value.hpp>

#include <algorithm>
#include <array>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

struct sqlite3;

namespace tune::storing {

/// Nothing stands for NULL.
using Cell = std::optional<Value>;
using Row = std::vector<Cell>;

/// An SQLite file that threads and processes can share. Every change is on disk when its call
/// returns.
class Database {
 public:
  /// Makes the file, for its owner only, if it is not there. An empty path keeps all in memory.
  explicit Database(std::string path);

  /// Runs one statement, with an argument for each '?'.
  std::vector<Row> query(const std::string& sql, const Row& arguments = {});
  /// The same, with rows whose cells can be given names.
  template <std::size_t Width>
  std::vector<std::array<Cell, Width>> select(const std::string& sql, const Row& arguments) {
    std::vector<std::array<Cell, Width>> rows;
    for (Row& row : query(sql, arguments)) {
      TUNE_ASSERT(row.size() == Width);
      std::ranges::move(row, rows.emplace_back().begin());
    }
    return rows;
  }
  /// The first cell of the answer, or zero if there is none.
  std::int64_t integer(const std::string& sql, const Row& arguments = {});

  /// Lets others read while this writes, where the file system allows that.
  void share_with_readers();

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
  std::shared_ptr<sqlite3> connection_;
  std::mutex mutex_;
};

}  // namespace tune::storing
