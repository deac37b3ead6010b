// An application's configuration file, which docs/applications.md specifies.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runtime/ranges/range.hpp"

namespace weft::cluster {

using Attributes = std::map<std::string, std::string>;

struct WorkerEntry {
  enum class Kind : std::uint8_t { control, executable, program };

  Kind kind;
  std::string name;       // The module's name in the file.
  std::string target;     // An executable's or a graph's whole path, or a standard program's name.
  runtime::Range share;   // Empty where it is left to the scheduler.
  Attributes attributes;  // Includes those inherited from its group, its module and the application.
  int line;

  /// The words of an attribute that is a list.
  std::vector<std::string> words(const std::string& attribute) const;
  double number(const std::string& attribute, double otherwise) const;
};

struct GroupEntry {
  std::int64_t id;
  runtime::Range share;
  std::vector<WorkerEntry> workers;
  std::optional<int> output;  // The index of the group that receives this one's output rows.
  int line;

  bool computes() const;
  /// Whether its workers have shares.
  bool is_static() const;
};

struct Configuration {
  std::vector<GroupEntry> groups;  // In the order of their ids.
  /// The first worker, if all run the same Weft program and there is no control module.
  std::optional<WorkerEntry> program;

  /// The sum of the groups' shares, or 0 if scheduling is dynamic.
  std::int64_t total() const;
};

/// Throws InputError, which names the line.
Configuration parse_configuration(const std::string& text, const std::filesystem::path& path);

/// A file that may be edited while its application runs.
class ConfigurationFile {
 public:
  explicit ConfigurationFile(std::filesystem::path path);

  const std::filesystem::path& path() const { return path_; }
  const std::string& text() const { return text_; }
  const Configuration& current() const { return current_; }

  /// Rereads the file, and returns whether it has changed. An invalid edit is ignored with a warning.
  bool reload();

 private:
  std::filesystem::path path_;
  std::string text_;
  std::string last_seen_;
  Configuration current_;
};

}  // namespace weft::cluster
