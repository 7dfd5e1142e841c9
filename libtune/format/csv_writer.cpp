#include <libtune/format/csv_writer.hpp>

#include <csv.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace tune {

std::string csv_cell(std::string_view text) {
  const auto starts_a_formula = [](char c) {
    return c == '=' || c == '+' || c == '-' || c == '@' || c == '\t' || c == '\r';
  };
  const auto needs_quotes = [](char c) {
    return c == ',' || c == ';' || c == '\t' || c == '"' || c == '\r' || c == '\n';
  };
  std::string cell(text);
  if (!text.empty() && starts_a_formula(text[0])) cell.insert(cell.begin(), '\'');
  if (std::ranges::none_of(cell, needs_quotes) && !cell.starts_with(' ') && !cell.ends_with(' '))
    return cell;
  std::string quoted(2 * cell.size() + 2, ' ');
  quoted.resize(csv_write(quoted.data(), quoted.size(), cell.data(), cell.size()));
  return quoted;
}

std::string csv_cell(const Value& value) {
  return is_text(value) ? csv_cell(std::string_view(std::get<std::string>(value)))
                        : to_string(value);
}

void CsvWriter::open(Nest nest) {
  if (nest == Nest::object) {
    parents_.push_back(parents_.empty() ? "" : key_);
  } else if (key_ == "block" || key_ == "grid" || key_ == "cluster") {
    dimension_ = 0;
  } else {
    joined_ = "";
  }
}

void CsvWriter::close(Nest nest) {
  if (nest == Nest::list) {
    dimension_.reset();
    if (const auto joined = std::exchange(joined_, std::nullopt)) text(*joined);
    return;
  }
  parents_.pop_back();
  if (parents_.empty()) end_row();
}

void CsvWriter::integer(std::int64_t value) {
  const fmt::format_int digits(value);
  cell({digits.data(), digits.size()});
}

void CsvWriter::real(double value) { cell(to_string(Value(value))); }

void CsvWriter::text(std::string_view value) {
  if (joined_) {
    cell(value);
  } else {
    cell(csv_cell(value));
  }
}

void CsvWriter::cell(std::string_view text) {
  if (joined_) {
    if (!joined_->empty()) *joined_ += ' ';
    *joined_ += text;
    return;
  }
  row_ += text;
  row_ += ',';
  if (has_header_) return;
  const bool users_name = parents_.back() == "config" || parents_.back() == "problem";
  std::string name = parents_.back().empty() || users_name ? key_ : parents_.back() + "_" + key_;
  if (dimension_) name += std::string("_") + "xyz"[std::min<std::size_t>((*dimension_)++, 2)];
  columns_.push_back({std::move(name), users_name});
}

void CsvWriter::end_row() {
  for (std::size_t i = 0; i < columns_.size() && !has_header_; ++i) {
    // A parameter keeps its name, so that the file can be read back; a field of ours gives way.
    const bool taken = !columns_[i].users_name &&
                       std::ranges::count(columns_, columns_[i].name, &Column::name) > 1;
    out_ << csv_cell(std::string_view(taken ? "result_" + columns_[i].name : columns_[i].name))
         << (i + 1 < columns_.size() ? ',' : '\n');
  }
  has_header_ = true;
  if (!row_.empty()) row_.back() = '\n';
  if (!header_only_) out_ << row_;
  row_.clear();
}

}  // namespace tune
