// A folder from which a run that was cut off can go on. docs/simulations.md specifies it.
#pragma once

#include "runtime/checkpoint/journal.hpp"

namespace weft::runtime {

class Checkpoint {
 public:
  /// Raise this with any change to the form, and keep reading the earlier ones.
  static constexpr int format_version = 2;

  /// `identity` is a fingerprint of all that decides the results. Makes the folder, or throws InputError if it is of
  /// another run or in use.
  Checkpoint(std::filesystem::path folder, const std::string& identity);

  const std::filesystem::path& folder() const { return folder_; }

  /// `lasting` holds ranges from outside loops. `passing` holds those of a loop since its state was last saved.
  Journal& lasting() { return lasting_; }
  Journal& passing() { return passing_; }

  /// Saves a file, atomically replacing any of that name. It is on the disk when this returns.
  void keep(const std::string& name, const Packet& packet) const;
  std::optional<Packet> recall(const std::string& name) const;

 private:
  std::filesystem::path folder_;
  Descriptor claim_;
  Journal lasting_;
  Journal passing_;
};

}  // namespace weft::runtime
