// Access control: the token, and the checks of Host and Origin.
#pragma once

#include <set>

#include "services/server/call.hpp"
#include "services/server/serve.hpp"

namespace weft::server {

class AccessControl {
 public:
  /// Takes the token from WEFT_TOKEN, or makes one. Throws InputError for no token on an address that is not loopback.
  AccessControl(const Settings& settings, bool is_loopback, int port);

  /// The query to append to the printed URL. It is empty unless the server generated the token.
  std::string invitation() const { return is_made_ ? "?token=" + token_ : ""; }

  /// Rejects with 403 a foreign Host (DNS rebinding) or a foreign Origin (a cross-site request).
  void check_origin(const Call& call) const;
  /// Rejects with 401 unless the Authorization header or the cookie has the token.
  void check_token(const Call& call) const;
  /// If the query has the token, sets the cookie, redirects to a URL without the token, and returns true.
  bool admit(Call& call) const;

 private:
  std::string token_;  // Empty if none is needed.
  bool is_made_ = false;
  bool is_loopback_;
  std::string cookie_;
  std::set<std::string> names_;
};

}  // namespace weft::server
