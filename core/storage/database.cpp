#include "core/storage/database.h"

#include <sqlite3.h>

#include "core/base/files/durable_files.h"

namespace lullwork {
namespace {

constexpr size_t max_cached_statements = 256;

// Returns null unless the value is stored as text.
const std::string* sql_text_of(const SqlValue& value) {
  if (const auto* hash = std::get_if<Hash>(&value)) return &hash->hex();
  if (const auto* key = std::get_if<PublicKey>(&value)) return &key->hex();
  return std::get_if<std::string>(&value);
}

int bind(sqlite3_stmt* statement, int index, const SqlValue& value) {
  if (const auto* integer = std::get_if<int64_t>(&value)) return sqlite3_bind_int64(statement, index, *integer);
  if (const auto* real = std::get_if<double>(&value)) return sqlite3_bind_double(statement, index, *real);
  if (const std::string* text = sql_text_of(value)) {
    return sqlite3_bind_text64(statement, index, text->data(), text->size(), SQLITE_STATIC, SQLITE_UTF8);
  }
  return sqlite3_bind_null(statement, index);
}

SqlValue column_value(sqlite3_stmt* statement, int column) {
  switch (sqlite3_column_type(statement, column)) {
    case SQLITE_NULL:
      return {};
    case SQLITE_INTEGER:
      return int64_t{sqlite3_column_int64(statement, column)};
    case SQLITE_FLOAT:
      return sqlite3_column_double(statement, column);
    default:
      const auto* const text = reinterpret_cast<const char*>(sqlite3_column_text(statement, column));
      return std::string(text, sqlite3_column_bytes(statement, column));
  }
}

int copy_pages(sqlite3* from, sqlite3* to) {
  sqlite3_backup* const backup = sqlite3_backup_init(to, "main", from, "main");
  const int result = backup == nullptr ? sqlite3_errcode(to) : sqlite3_backup_step(backup, -1);
  sqlite3_backup_finish(backup);
  return result;
}

}  // namespace

int64_t Row::integer(size_t column) const {
  const auto* const value = std::get_if<int64_t>(&columns_.at(column));
  return value == nullptr ? 0 : *value;
}

double Row::real(size_t column) const {
  const auto* const value = std::get_if<double>(&columns_.at(column));
  return value == nullptr ? static_cast<double>(integer(column)) : *value;
}

std::string Row::text(size_t column) const {
  const auto* const value = std::get_if<std::string>(&columns_.at(column));
  return value == nullptr ? std::string() : *value;
}

std::optional<int64_t> Row::optional_integer(size_t column) const {
  const auto* const value = std::get_if<int64_t>(&columns_.at(column));
  return value == nullptr ? std::nullopt : std::optional(*value);
}

Database::Database(const Path& path, const Schema& schema)
    : path_(path), remedy_(schema.remedy), connection_(nullptr, &sqlite3_close) {
  try {
    connect(std::filesystem::absolute(path).string());
    run_script("PRAGMA synchronous = FULL");
    migrate(schema);
  } catch (const DiskFull&) {
    if (!schema.readable_on_full_disk) throw;
    open_read_only_copy(schema);
    return;
  }
  // SQLite syncs the folder for its new journal too, but ignores a failure, after which a power cut loses every commit.
  sync_folder_of(path);
}

void Database::connect(const std::string& name) {
  statements_.clear();
  connection_.reset();
  sqlite3* opened = nullptr;
  const int result = sqlite3_open(name.c_str(), &opened);
  connection_.reset(opened);
  if (result != SQLITE_OK) fail_with_cause();
  sqlite3_busy_timeout(opened, 10'000);
}

// Readers normally share an index of the journal in a file of its own. With an exclusive lock, SQLite keeps that index
// in memory and needs no room. The lock is held only while the copy is made.
void Database::open_read_only_copy(const Schema& schema) {
  connect(std::filesystem::absolute(path_).string());
  run_script("PRAGMA locking_mode = EXCLUSIVE");
  const decltype(connection_) file = std::move(connection_);
  connect(":memory:");
  if (const int result = copy_pages(file.get(), connection_.get()); result != SQLITE_DONE)
    fail("Cannot read the database {} on its full disk: {}.", path_.string(), sqlite3_errstr(result));
  migrate(schema);
  run_script("PRAGMA query_only = ON");
  is_read_only_copy_ = true;
}

void Database::migrate(const Schema& schema) {
  const auto pragma = [&](std::string_view name) { return query(formatted("PRAGMA {}", name)).at(0).integer(0); };
  const int64_t latest = std::ssize(schema.migrations);
  if (const int64_t version = pragma("user_version"); version != 0) {
    if (pragma("application_id") != schema.application_id)
      fail("{} is not a Lullwork {}.", path_.string(), schema.name);
    require_version(formatted("{} {}", schema.name, path_.string()), version, latest);
    if (version == latest) return;
  }
  run_script("PRAGMA journal_mode = WAL");
  Transaction transaction(*this);
  // The version is read again under the lock, since another process may have migrated the file first.
  for (int64_t version = pragma("user_version"); version < latest; ++version) run_script(schema.migrations[version]);
  run_script(formatted("PRAGMA user_version = {}; PRAGMA application_id = {}", latest, schema.application_id));
  transaction.commit();
}

sqlite3_stmt* Database::prepared(std::string_view sql) const {
  if (const auto known = statements_.find(sql); known != statements_.end()) return known->second.get();
  if (statements_.size() >= max_cached_statements) statements_.clear();
  sqlite3_stmt* statement = nullptr;
  if (sqlite3_prepare_v2(connection_.get(), sql.data(), static_cast<int>(sql.size()), &statement, nullptr) !=
      SQLITE_OK) {
    fail_with_cause();
  }
  statements_.try_emplace(std::string(sql), statement, &sqlite3_finalize);
  return statement;
}

std::vector<Row> Database::query(std::string_view sql, const std::vector<SqlValue>& values) const {
  sqlite3_stmt* const statement = prepared(sql);
  // The cached statement must hold no lock afterwards, and no pointer to the caller's text.
  const std::unique_ptr<sqlite3_stmt, void (*)(sqlite3_stmt*)> running(statement, [](sqlite3_stmt* done) {
    sqlite3_reset(done);
    sqlite3_clear_bindings(done);
  });
  int index = 0;
  for (const SqlValue& value : values) {
    if (bind(statement, ++index, value) != SQLITE_OK) fail_with_cause();
  }
  std::vector<Row> rows;
  for (int result = sqlite3_step(statement); result != SQLITE_DONE; result = sqlite3_step(statement)) {
    if (result != SQLITE_ROW) fail_with_cause();
    std::vector<SqlValue> columns(sqlite3_column_count(statement));
    for (int column = 0; column < std::ssize(columns); ++column) columns[column] = column_value(statement, column);
    rows.emplace_back(std::move(columns));
  }
  return rows;
}

std::optional<Row> Database::first(std::string_view sql, const std::vector<SqlValue>& values) const {
  std::vector<Row> rows = query(sql, values);
  if (rows.empty()) return std::nullopt;
  return std::move(rows.front());
}

void Database::copy_to(const Path& file) const {
  sqlite3* opened = nullptr;
  int result = sqlite3_open(std::filesystem::absolute(file).string().c_str(), &opened);
  const std::unique_ptr<sqlite3, int (*)(sqlite3*)> copy(opened, &sqlite3_close);
  if (result == SQLITE_OK) result = copy_pages(connection_.get(), opened);
  if (result != SQLITE_DONE)
    fail("Cannot copy the database {} to {}: {}.", path_.string(), file.string(), sqlite3_errstr(result));
}

void Database::check_integrity() const {
  if (query("PRAGMA quick_check(1)").at(0).text(0) != "ok") fail_as_damaged("it fails SQLite's check");
}

void Database::run_script(const std::string& script) {
  if (sqlite3_exec(connection_.get(), script.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) fail_with_cause();
}

void Database::fail_with_cause() const {
  const int code = sqlite3_errcode(connection_.get());
  if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB) fail_as_damaged(sqlite3_errmsg(connection_.get()));
  // SQLite reports most writes that find no room as plain I/O errors.
  constexpr int64_t min_free_bytes = 1 << 20;
  const bool may_lack_space = code == SQLITE_IOERR || code == SQLITE_CANTOPEN;
  if (code == SQLITE_FULL || (is_read_only_copy_ && code == SQLITE_READONLY) ||
      (may_lack_space && free_bytes_at(std::filesystem::absolute(path_).parent_path()) < min_free_bytes)) {
    fail<DiskFull>("The disk that holds {} is full. Free some space there, and try again.", path_.string());
  }
  fail("Cannot use the database {}: {}.", path_.string(), sqlite3_errmsg(connection_.get()));
}

void Database::fail_as_damaged(std::string_view cause) const {
  fail<DamagedDatabase>("The database {} is damaged: {}. {}", path_.string(), cause, remedy_);
}

Path set_database_aside(const Path& path) {
  Path kept = unused_name(path.parent_path(), path.stem().string() + "-damaged-") += path.extension();
  if (const Path journal = Path(path) += "-wal"; std::filesystem::exists(journal))
    move_durably(journal, Path(kept) += "-wal");
  std::filesystem::remove(Path(path) += "-shm");
  move_durably(path, kept);
  return kept;
}

Transaction::Transaction(Database& database, Kind kind) : database_(database) {
  database_.run_script(kind == Kind::write ? "BEGIN IMMEDIATE" : "BEGIN");
}

Transaction::~Transaction() {
  if (!committed_) sqlite3_exec(database_.connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
}

void Transaction::commit() {
  database_.run_script("COMMIT");
  committed_ = true;
}

}  // namespace lullwork
