#include <libtune/store/store.hpp>

#include <libtune/core/document.hpp>
#include <libtune/core/folders.hpp>
#include <libtune/io/json_writer.hpp>

#include <fcntl.h>
#include <fmt/format.h>
#include <sqlite3.h>
#include <unistd.h>

namespace tune {
namespace {

constexpr std::int64_t application_id = 0x74756E65;  // "tune"
constexpr std::int64_t schema_version = 1;
constexpr std::array schema{
    "CREATE TABLE studies (id INTEGER PRIMARY KEY AUTOINCREMENT, identity TEXT NOT NULL, kernel "
    "TEXT NOT NULL, device TEXT NOT NULL, "
    "problem TEXT NOT NULL, budget INTEGER NOT NULL, created TEXT NOT NULL DEFAULT "
    "CURRENT_TIMESTAMP, definition TEXT NOT NULL)",
    "CREATE INDEX studies_by_identity ON studies (identity)",
    "CREATE TABLE trials (id INTEGER PRIMARY KEY, study INTEGER NOT NULL REFERENCES studies, "
    "config TEXT NOT NULL, time_ms REAL, "
    "failure TEXT NOT NULL, created TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP, UNIQUE (study, "
    "config))"};

std::int64_t whole(const std::optional<Value>& cell) {
  return std::get<std::int64_t>(cell.value_or(0));
}
std::string words(const std::optional<Value>& cell) {
  return to_string(cell.value_or(std::string()));
}

void bind(sqlite3_stmt* statement, int place, const Value& value) {
  if (const auto* text = std::get_if<std::string>(&value))
    sqlite3_bind_text64(statement, place, text->data(), text->size(), SQLITE_STATIC, SQLITE_UTF8);
  if (const auto* integer = std::get_if<std::int64_t>(&value))
    sqlite3_bind_int64(statement, place, *integer);
  if (const auto* real = std::get_if<double>(&value)) sqlite3_bind_double(statement, place, *real);
}

std::optional<Value> cell_of(sqlite3_stmt* statement, int column) {
  switch (sqlite3_column_type(statement, column)) {
    case SQLITE_INTEGER: return static_cast<std::int64_t>(sqlite3_column_int64(statement, column));
    case SQLITE_FLOAT: return sqlite3_column_double(statement, column);
    case SQLITE_NULL: return std::nullopt;
    default: {
      const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement, column));
      return std::string(text, static_cast<std::size_t>(sqlite3_column_bytes(statement, column)));
    }
  }
}

}  // namespace

Store::Store(std::string path) : path_(std::move(path)) {
  if (!path_.empty() && !std::filesystem::exists(path_)) {
    std::error_code failure;
    std::filesystem::create_directories(std::filesystem::absolute(path_).parent_path(), failure);
    const int file = failure ? -1 : ::open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (!failure && file < 0) failure = {errno, std::generic_category()};
    if (failure)
      throw Error({path_},
                  "cannot make the store: " + failure.message() + "; --store names another");
    ::close(file);
  }
  sqlite3* database = nullptr;
  const int opened =
      sqlite3_open_v2(path_.empty() ? ":memory:" : std::filesystem::absolute(path_).c_str(),
                      &database, SQLITE_OPEN_READWRITE, nullptr);
  database_.reset(database, sqlite3_close);
  if (opened != SQLITE_OK)
    throw Error({path_}, std::string("cannot open the store: ") + sqlite3_errstr(opened));
  sqlite3_busy_timeout(database, 30'000);
  // The rollback journal, unlike a write-ahead log, also works on the network folders of clusters.
  query("PRAGMA synchronous = EXTRA");
  query("BEGIN IMMEDIATE");
  if (query("SELECT 1 FROM sqlite_schema").empty()) {
    for (const char* statement : schema) query(statement);
    query(fmt::format("PRAGMA application_id = {}", application_id).c_str());
    query(fmt::format("PRAGMA user_version = {}", schema_version).c_str());
  }
  query("COMMIT");
  if (whole(query("PRAGMA application_id")[0][0]) != application_id)
    throw Error({path_}, "this database is not a libtune store");
  if (whole(query("PRAGMA user_version")[0][0]) != schema_version)
    throw Error({path_}, "this store was written by a newer libtune");
}

std::vector<Store::Row> Store::query(const char* sql, const Row& arguments) {
  const std::scoped_lock lock(mutex_);
  auto* database = static_cast<sqlite3*>(database_.get());
  sqlite3_stmt* statement = nullptr;
  int status = sqlite3_prepare_v2(database, sql, -1, &statement, nullptr);
  const std::shared_ptr<void> owner(statement, sqlite3_finalize);
  std::vector<Row> rows;
  if (status == SQLITE_OK) {
    int place = 0;
    for (const auto& argument : arguments) {
      ++place;
      if (argument) bind(statement, place, *argument);
    }
    while ((status = sqlite3_step(statement)) == SQLITE_ROW) {
      Row& row = rows.emplace_back();
      for (int column = 0; column < sqlite3_column_count(statement); ++column)
        row.push_back(cell_of(statement, column));
    }
  }
  if (status != SQLITE_DONE)
    throw Unavailable({path_}, std::string("the store failed: ") + sqlite3_errmsg(database));
  return rows;
}

std::int64_t Store::add_study(const StudyHeader& header) {
  const SearchReport& s = header.summary;
  return whole(
      query("INSERT INTO studies (identity, kernel, device, problem, budget, definition) VALUES "
            "(?, ?, ?, ?, ?, ?) RETURNING id",
            {header.identity, s.kernel, s.device, json_text(s.problem),
             static_cast<std::int64_t>(s.budget.value_or(0)), header.definition})[0][0]);
}

void Store::set_budget(std::int64_t study, std::size_t budget) {
  query("UPDATE studies SET budget = ? WHERE id = ?", {static_cast<std::int64_t>(budget), study});
}

bool Store::add_trial(std::int64_t study, const Trial& trial) {
  return !query(
              "INSERT OR IGNORE INTO trials (study, config, time_ms, failure) VALUES (?, ?, ?, ?) "
              "RETURNING id",
              {study, json_text(trial.config), trial.time_ms, trial.failure})
              .empty();
}

std::optional<std::int64_t> Store::latest(const std::string& identity) {
  const std::int64_t study =
      whole(query("SELECT max(id) FROM studies WHERE identity = ?", {identity})[0][0]);
  return when(study != 0, study);
}

std::vector<std::int64_t> Store::studies(std::size_t most, const std::string& kernel) {
  std::vector<std::int64_t> found;
  for (const Row& row :
       query("SELECT id FROM studies WHERE ? IN ('', kernel) ORDER BY id DESC LIMIT ?",
             {kernel, static_cast<std::int64_t>(most)}))
    found.push_back(whole(row[0]));
  return found;
}

SearchReport Store::report(std::int64_t study) {
  const auto values = [&](const std::optional<Value>& cell) {
    const Document document = parse_json(words(cell), path_);
    return Field(document, path_).named_values();
  };
  const std::vector<Row> rows =
      query("SELECT kernel, device, problem, budget FROM studies WHERE id = ?", {study});
  if (rows.empty()) throw NotFound(fmt::format("there is no study {}", study));
  SearchReport report{study, words(rows[0][0]), words(rows[0][1]), values(rows[0][2]),
                      whole(rows[0][3])};
  for (const Row& row :
       query("SELECT config, time_ms, failure FROM trials WHERE study = ? ORDER BY id", {study})) {
    report.trials.push_back(
        {values(row[0]), to_number(row[1].value_or(std::string())), words(row[2])});
  }
  return report;
}

std::string Store::definition(std::int64_t study) {
  const std::vector<Row> rows = query("SELECT definition FROM studies WHERE id = ?", {study});
  if (rows.empty()) throw NotFound(fmt::format("there is no study {}", study));
  return words(rows[0][0]);
}

std::string default_store_path() { return data_folder() / "store.sqlite"; }

}  // namespace tune
