// Access control: the token, the cookie that stands for it, and the checks of Host and Origin.
#pragma once

#include <set>

#include "services/server/call.hpp"
#include "services/server/serve.hpp"

namespace weft::server {

/// Refuses settings that would open the server to the network unawares.
void refuse_exposure(const Settings& settings, bool is_loopback);

class AccessControl {
 public:
  /// Takes the token from WEFT_TOKEN, or else from the state folder, which must exist.
  AccessControl(const Settings& settings, bool is_loopback, int port);

  /// The query to append to a printed URL. It is empty unless the token is the server's own.
  std::string invitation() const { return token_ == secret_ ? "?token=" + token_ : ""; }
  /// With a slash at its end, or empty.
  std::string public_url() const { return origin_.empty() ? "" : origin_ + prefix_ + "/"; }
  /// The path without that of the public URL, which a proxy may or may not have taken off.
  std::string own_path(const Call& call) const;

  /// Rejects with 403 a foreign Host (DNS rebinding) or a foreign Origin (a cross-site request).
  void check_origin(const Call& call) const;
  /// Rejects with 401 unless the request has the token, or this client's cookie.
  void check_token(const Call& call) const;

  enum class Link : std::uint8_t { none, wrong, right };
  /// If the query has the right token, also sets the cookie.
  Link admit(Call& call) const;

 private:
  std::string cookie_for(const Call& call) const;

  std::string secret_;
  std::string token_;  // Empty if none is needed.
  bool is_loopback_;
  std::string cookie_;
  std::set<std::string> names_;
  std::string origin_;  // These two are the parts of the public URL.
  std::string prefix_;
};

}  // namespace weft::server
