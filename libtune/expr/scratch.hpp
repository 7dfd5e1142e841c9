#pragma once

#include <libtune/expr/simd.hpp>

#include <memory>
#include <utility>
#include <vector>

namespace tune::expr {

/// Batch-sized columns, borrowed from a pool that each thread keeps, so that the inner loops
/// neither allocate nor touch cold memory.
template <class T>
class Scratch {
 public:
  explicit Scratch(std::size_t columns) {
    if (columns == 0) return;
    if (!pool().empty()) {
      columns_ = std::move(pool().back());
      pool().pop_back();
    }
    if (columns_.size() < columns) columns_.resize(columns);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    if (!columns_.empty()) pool().push_back(std::move(columns_));
  }

  T* operator[](std::size_t column) { return columns_[column].rows; }

 private:
  struct alignas(64) Column {
    T rows[column_stride];
  };

  static std::vector<std::vector<Column>>& pool() {
    thread_local std::vector<std::vector<Column>> idle;
    return idle;
  }

  std::vector<Column> columns_;
};

}  // namespace tune::expr
