#include <libtune/batch/problems.hpp>

#include <libtune/base/limits.hpp>
#include <libtune/base/text.hpp>
#include <libtune/format/document.hpp>
#include <libtune/spec/rows.hpp>

#include <algorithm>
#include <utility>

namespace tune {
namespace {

std::vector<std::string> names_with_weight(const Axes& known) {
  std::vector<std::string> names = names_of(known);
  if (std::ranges::count(names, "weight") == 0) names.emplace_back("weight");
  return names;
}

double checked_weight(const Value& value, const SourcePosition& position) {
  const double weight = to_number(value).value_or(0);
  if (weight <= 0 || weight >= 1e30)
    throw Error(position, "weight: expected a number above zero and below 1e30, not " +
                              quote(to_string(value)));
  return weight;
}

template <class Read>
ProblemRow row_or_fault(const SourcePosition& position, Read read) {
  try {
    return {position, read()};
  } catch (const Error& error) {
    return {position, {}, error.what()};
  }
}

class CsvProblems {
 public:
  CsvProblems(TextFile file, const std::string& path, const Axes& known,
              const std::function<void(const std::string&)>& notify)
      : path_(path), file_(std::move(file), names_with_weight(known)) {
    std::vector<std::string> unread = file_.header().cells;
    for (const std::string& name : names_with_weight(known)) {
      const auto column = file_.column(name);
      if (!column) continue;
      unread[*column].clear();
      const auto axis = std::ranges::find(known, name, &Axis::name);
      if (axis != known.end()) {
        readers_.emplace_back(name, CellReader(file_, *axis, *column));
      } else {
        weight_ = column;
        file_.expect_numbers(*column, /*whole=*/false);
      }
    }
    std::erase(unread, "");
    if (!unread.empty())
      notify(printable(
          path + " has columns that are not problem values, and are not read: " + join(unread)));
  }

  std::optional<ProblemRow> next() {
    const std::optional<CsvRow> row = file_.next();
    if (!row) return std::nullopt;
    const SourcePosition position{path_, row->line};
    return row_or_fault(position, [&] {
      WeightedProblem problem;
      for (const auto& [name, reader] : readers_)
        problem.values.push_back({name, reader.read(file_, *row)});
      if (weight_) problem.weight = checked_weight(file_.number(*row, *weight_), position);
      return problem;
    });
  }

 private:
  std::string path_;
  CsvReader file_;
  std::vector<std::pair<std::string, CellReader>> readers_;
  std::optional<std::size_t> weight_;
};

class JsonProblems {
 public:
  JsonProblems(TextFile file, std::string path, const Axes& known)
      : file_(std::move(file)),
        position_{std::move(path)},
        names_(names_with_weight(known)),
        weighted_(names_.size() > known.size()) {}

  std::optional<ProblemRow> next() {
    std::optional<std::string> line;
    do {
      line = next_line();
    } while (line && trim(*line).empty());
    if (!line) return std::nullopt;
    return row_or_fault(position_, [&] {
      const Document document = parse_json(*line, position_.file, position_.line);
      const Field root(document, position_.file);
      root.allow_only(names_);
      WeightedProblem problem;
      for (const Field& entry : root.entries()) {
        if (weighted_ && entry.key() == "weight") {
          problem.weight = checked_weight(entry.value(), position_);
        } else {
          problem.values.push_back({entry.key(), entry.value()});
        }
      }
      return problem;
    });
  }

 private:
  std::optional<std::string> next_line() {
    ++position_.line;
    std::size_t end = buffer_.find('\n', start_);
    for (; end == std::string::npos; end = buffer_.find('\n')) {
      buffer_.erase(0, std::exchange(start_, 0));
      if (buffer_.size() > limits::row_bytes)
        throw Error(position_, "the line is past the limit of 1 MiB");
      const std::string piece = file_.read();
      if (piece.empty() && buffer_.empty()) return std::nullopt;
      buffer_ += piece.empty() ? "\n" : piece;
    }
    const std::size_t first = std::exchange(start_, end + 1);
    return buffer_.substr(first, end - first);
  }

  TextFile file_;
  SourcePosition position_;
  std::vector<std::string> names_;
  bool weighted_;
  std::string buffer_;
  std::size_t start_ = 0;
};

}  // namespace

ProblemReader::ProblemReader(const std::string& path, const Axes& known,
                             const std::function<void(const std::string&)>& notify) {
  TextFile file(path);
  if (starts_as_json(file.peek()) || path.ends_with(".jsonl")) {
    next_ = [reader = std::make_shared<JsonProblems>(std::move(file), path, known)] {
      return reader->next();
    };
  } else {
    next_ = [reader = std::make_shared<CsvProblems>(std::move(file), path, known, notify)] {
      return reader->next();
    };
  }
}

std::optional<ProblemRow> ProblemReader::next() try {
  return next_ ? next_() : std::nullopt;
} catch (const Error& error) {
  // The rows before it are still to be answered.
  next_ = nullptr;
  return ProblemRow{.fault = error.what()};
}

}  // namespace tune
