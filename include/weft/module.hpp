// For the executables of a cluster application, which `weft cluster APP.xml` starts. docs/applications.md tells more.
//
// A running module is a worker. The workers of a group share arrays and pass messages. A compute worker does the rows
// that it is given. A group's control worker makes the arrays, calls for rounds of work, and trades with other groups.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "weft/buffer.hpp"

namespace weft {

/// Positions along the first axis.
struct Rows {
  std::int64_t ofst = 0;
  std::int64_t size = 0;
};

struct Message {
  enum Type : std::uint16_t {
    DATRDY = 1,  // Rows are ready to be computed, or have been.
    APPEND = 2,  // The application ends.
    WHOAMI = 3,
    USER = 1024,  // This and all above it are the application's own.
  };
  static constexpr std::size_t max_contents = 1016;

  std::int32_t type = USER;
  std::int32_t worker = 0;  // In the group: the one that it is for, or that it has come from.
  std::string contents{};
};

/// For one thread. A request that cannot be met throws InputError, or ends the application with a message.
class Module {
 public:
  struct Identity {
    int group;  // Its place, from 0, in the order of the groups' ids.
    int groups;
    int worker;  // Its place in the group, from 0.
    int workers;
    int control;  // The group's control worker.
    Rows of_group;
    Rows of_worker;
  };

  /// There may be one in a process. Throws InputError unless `weft cluster` has started it.
  Module();
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  ~Module();

  /// As of the latest round.
  Identity whoami();
  /// From --set, or else from the first that has it of the worker, the group, the module and the application.
  std::optional<std::string> attribute(const std::string& name) const;
  double attribute(const std::string& name, double otherwise) const;

  /// An array of zeros in the group's shared memory, which lasts as long as the group.
  Buffer create(const std::string& name, DType type, const Extents& extents);
  /// One that any worker of the group has made. If it is not there yet, a compute worker waits for the first round.
  Buffer array(const std::string& name);

  /// A message of the application's own, or APPEND to the control worker.
  void send(const Message& message);
  /// The handler is called from within the functions that wait.
  void on(std::int32_t type, std::function<void(const Message&)> handler);
  /// Waits for a message of the application's own, or APPEND, and handles it.
  Message receive();
  /// Whether APPEND has come.
  bool has_ended() const;

  /// A compute worker's event loop, until APPEND. It may write only the rows that it is given, and only of the arrays
  /// that the round names. If it throws, the worker is dropped and another does the rows.
  void serve(const std::function<void(Rows)>& compute);

  // The rest is for the control worker.

  /// Has each of the items computed once, by some worker of some group. All groups must call it alike. The rows that a
  /// group has computed of the arrays `written` go on to the group that its <output> names.
  void round(std::int64_t items, const std::vector<std::string>& written);
  /// Each group gives all others the rows of the array that it computed in the last round.
  void all_to_all(const std::string& array);
  /// One group gives all others the whole array. All must call it.
  void broadcast(const std::string& array, int from_group = 0);
  /// The other group gets them, in the same rows of its own array of that name, when it calls `receive_rows`.
  void send_rows(int group, const std::string& array, Rows rows);
  Rows receive_rows(int group, const std::string& array);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace weft
