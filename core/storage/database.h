// A Database is a SQLite file with a versioned schema, whose commits survive a power cut. Only one thread at a time may
// use it.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "core/base/error.h"
#include "core/base/files/files.h"
#include "core/base/hex_id.h"

struct sqlite3;
struct sqlite3_stmt;

namespace lullwork {

// The database's file is corrupt, so trying again cannot help.
class DamagedDatabase : public Error {
 public:
  using Error::Error;
};

// The disk that holds a database has no room for what SQLite must write.
class DiskFull : public Error {
 public:
  using Error::Error;
};

// Values are always bound, never spliced into SQL. Hashes and keys are stored as their hexadecimal text.
using SqlValue = std::variant<std::monostate, int64_t, double, std::string, Hash, PublicKey>;

class Row {
 public:
  explicit Row(std::vector<SqlValue> columns) : columns_(std::move(columns)) {}

  // Null reads as zero, or as empty.
  int64_t integer(size_t column) const;
  double real(size_t column) const;
  std::string text(size_t column) const;
  Hash hash(size_t column) const { return Hash(text(column)); }
  PublicKey key(size_t column) const { return PublicKey(text(column)); }
  std::optional<int64_t> optional_integer(size_t column) const;

 private:
  std::vector<SqlValue> columns_;
};

struct Schema {
  // Errors call the database by this name.
  std::string name;
  // This id tells Lullwork's kinds of database from each other and from other programs' files.
  int32_t application_id = 0;
  // Script N brings version N to N + 1. A released script never changes.
  std::vector<std::string> migrations;
  // This sentence tells the user what to do if the database is damaged.
  std::string remedy;
  // If the disk is too full to open the file, a copy in memory is opened instead. Any write to it throws DiskFull.
  bool readable_on_full_disk = false;
};

class Database {
 public:
  // Creates or migrates the file as needed.
  Database(const Path& path, const Schema& schema);

  std::vector<Row> query(std::string_view sql, const std::vector<SqlValue>& values = {}) const;
  std::optional<Row> first(std::string_view sql, const std::vector<SqlValue>& values = {}) const;
  void execute(std::string_view sql, const std::vector<SqlValue>& values = {}) { query(sql, values); }
  // Copies the database into a new file while others go on writing. Within a transaction that has already read, the
  // copy shows that transaction's view.
  void copy_to(const Path& file) const;
  // Reads every page, and throws DamagedDatabase if one is corrupt.
  void check_integrity() const;
  bool is_read_only_copy() const { return is_read_only_copy_; }

 private:
  friend class Transaction;
  void connect(const std::string& name);
  void open_read_only_copy(const Schema& schema);
  void migrate(const Schema& schema);
  void run_script(const std::string& script);
  sqlite3_stmt* prepared(std::string_view sql) const;
  [[noreturn]] void fail_with_cause() const;
  [[noreturn]] void fail_as_damaged(std::string_view cause) const;

  Path path_;
  std::string remedy_;
  bool is_read_only_copy_ = false;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
  // Prepared statements are cached, since preparing one takes several times as long as most take to run.
  mutable std::map<std::string, std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>, std::less<>> statements_;
};

// Renames a database that nobody has open, with its journal, and returns the new name.
Path set_database_aside(const Path& path);

// A Transaction rolls back unless it is committed. All its reads see the database at one moment.
class Transaction {
 public:
  enum class Kind : uint8_t { read, write };

  explicit Transaction(Database& database, Kind kind = Kind::write);
  ~Transaction();
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;

  void commit();

 private:
  Database& database_;
  bool committed_ = false;
};

}  // namespace lullwork
