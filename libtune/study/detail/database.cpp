#include <libtune/study/detail/database.hpp>

#include <libtune/base/error.hpp>

#include <fcntl.h>
#include <linux/magic.h>
#include <sqlite3.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>

namespace tune::storing {
namespace {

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

void create_private_file(const std::string& path) {
  std::error_code failure;
  std::filesystem::create_directories(std::filesystem::absolute(path).parent_path(), failure);
  const int file = failure ? -1 : ::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  if (!failure && file < 0) failure = {errno, std::generic_category()};
  if (failure)
    throw Error({path}, "cannot make the store: " + failure.message() + "; --store names another");
  ::close(file);
}

// A write-ahead log needs all its users on one machine, and the nodes of a cluster share folders.
bool is_on_local_disk(const std::string& path) {
  constexpr std::uint32_t zfs_magic = 0x2FC12FC1;
  constexpr std::array<std::uint32_t, 7> local{
      EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC,       BTRFS_SUPER_MAGIC, F2FS_SUPER_MAGIC,
      TMPFS_MAGIC,      OVERLAYFS_SUPER_MAGIC, zfs_magic};
  struct statfs facts{};
  return statfs(path.c_str(), &facts) == 0 &&
         std::ranges::count(local, static_cast<std::uint32_t>(facts.f_type)) > 0;
}

}  // namespace

Database::Database(std::string path) : path_(std::move(path)) {
  // Without a write-ahead log, a writer has to wait for as long as anyone reads.
  constexpr int patience_ms = 600'000;
  if (!path_.empty() && !std::filesystem::exists(path_)) create_private_file(path_);
  sqlite3* connection = nullptr;
  const std::string name = path_.empty() ? ":memory:" : std::filesystem::absolute(path_).string();
  const int opened = sqlite3_open_v2(name.c_str(), &connection, SQLITE_OPEN_READWRITE, nullptr);
  connection_.reset(connection, sqlite3_close);
  if (opened != SQLITE_OK)
    throw Error({path_}, std::string("cannot open the store: ") + sqlite3_errstr(opened));
  sqlite3_busy_timeout(connection, patience_ms);
  query("PRAGMA synchronous = EXTRA");
}

void Database::share_with_readers() {
  if (path_.empty() || !is_on_local_disk(path_)) return;
  // Two that ask for the change at the same moment do not wait for each other; the other one wins.
  sqlite3_exec(connection_.get(), "PRAGMA journal_mode = WAL", nullptr, nullptr, nullptr);
  // So that a copy of the one file has all that no reader holds back.
  query("PRAGMA wal_autocheckpoint = 1");
}

std::vector<Row> Database::query(const std::string& sql, const Row& arguments) {
  const std::scoped_lock lock(mutex_);
  sqlite3_stmt* statement = nullptr;
  int status = sqlite3_prepare_v2(connection_.get(), sql.c_str(), -1, &statement, nullptr);
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> owner(statement, sqlite3_finalize);
  std::vector<Row> rows;
  if (status == SQLITE_OK) {
    int place = 0;
    for (const Cell& argument : arguments) {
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
    throw Unavailable({path_},
                      std::string("the store failed: ") + sqlite3_errmsg(connection_.get()));
  return rows;
}

std::int64_t Database::integer(const std::string& sql, const Row& arguments) {
  const std::vector<Row> rows = query(sql, arguments);
  return rows.empty() ? 0 : std::get<std::int64_t>(rows[0][0].value_or(0));
}

}  // namespace tune::storing
