// The exported header, and the C names of what users have named.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

#include "ir/program.hpp"

namespace weft::standalone {

/// Users' text as a C string literal.
std::string quoted(std::string_view text);

class Interface {
 public:
  Interface(const ir::Program& program, std::string_view name);

  /// The prefix of every name in the header.
  const std::string& name() const { return name_; }
  /// The field of a port or a parameter.
  const std::string& field(const std::string& port) const { return fields_.at(port); }

  std::string header(std::string_view build) const;
  /// Everything but `compute`, which the functions here call.
  std::string functions() const;

 private:
  void add_field(const std::string& port);
  std::string port_line(const std::string& port, ir::ArrayId array, bool is_complex, bool is_input) const;

  const ir::Program& program_;
  std::string name_;
  std::map<std::string, std::string> fields_;
  std::set<std::string> taken_;
};

}  // namespace weft::standalone
