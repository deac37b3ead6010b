// Who gets in.
#pragma once

#include <set>

#include "services/server/call.hpp"
#include "services/server/serve.hpp"

namespace weft::server {

class Gate {
 public:
  /// Takes the token from WEFT_TOKEN, or makes one. Throws InputError for no token on an address that is not loopback.
  Gate(const Settings& settings, bool is_loopback, int port);

  /// What to add to the address that is printed: a token that has been made.
  std::string invitation() const { return is_made_ ? "?token=" + token_ : ""; }

  /// A foreign Host is how a page elsewhere reaches a local server through DNS, and a foreign Origin how it does so
  /// directly. Both are the status 403.
  void check_origin(const Call& call) const;
  /// The status 401.
  void check_token(const Call& call) const;
  /// If the query has the token, gives the browser a cookie and sends it on to an address without it.
  bool admit(Call& call) const;

 private:
  std::string token_;  // Empty if none is needed.
  bool is_made_ = false;
  bool is_loopback_;
  std::string cookie_;
  std::set<std::string> names_;
};

}  // namespace weft::server
