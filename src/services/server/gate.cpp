#include "services/server/gate.hpp"

#include <Poco/Net/IPAddress.h>
#include <openssl/crypto.h>
#include <unistd.h>

#include "base/environment.hpp"
#include "formats/input_file.hpp"
#include "services/client/connection.hpp"
#include "services/server/errors.hpp"
#include "services/server/store.hpp"

namespace weft::server {
namespace {

using formats::lower_case;

constexpr std::size_t token_bytes = 24;

// Compares in constant time. Hashing first also hides the secret's length.
bool are_equal(const std::string& given, const std::string& secret) {
  const std::string digest = sha256(given);
  return CRYPTO_memcmp(digest.data(), sha256(secret).data(), digest.size()) == 0;
}

}  // namespace

// The cookie's name includes the port, because browsers share cookies among all ports of a host.
AccessControl::AccessControl(const Settings& settings, bool is_loopback, int port)
    : is_loopback_(is_loopback), cookie_(fmt::format("weft-{}", port)), names_{"localhost", lower_case(settings.host)} {
  if (settings.has_no_token && !is_loopback)
    refuse("--no-token is allowed only on loopback, which {} is not", settings.host);
  if (!settings.has_no_token) {
    is_made_ = !environment("WEFT_TOKEN");
    token_ = environment("WEFT_TOKEN").value_or(random_id(token_bytes));
  }
  if (std::ranges::any_of(token_, [](char letter) { return letter <= ' '; }))
    refuse("WEFT_TOKEN can have only visible ASCII characters");
  for (const std::string& name : settings.names) names_.insert(lower_case(name));
  std::array<char, 256> own{};
  if (!is_loopback && gethostname(own.data(), own.size() - 1) == 0) names_.insert(lower_case(own.data()));
}

void AccessControl::check_origin(const Call& call) const {
  const std::string host = lower_case(call.header("Host"));
  const std::string name = host.starts_with('[') ? host.substr(1, host.find(']') - 1) : host.substr(0, host.find(':'));
  Poco::Net::IPAddress address;
  const bool is_own = Poco::Net::IPAddress::tryParse(name, address) && (address.isLoopback() || !is_loopback_);
  if (!host.empty() && !is_own && !names_.contains(name))
    reject(403, "this server is not called '{}'; start it with --name to allow that", name);
  const std::string origin = lower_case(call.header("Origin"));
  if (!origin.empty() && origin != "http://" + host && origin != "https://" + host)
    reject(403, "a page from {} may not use this server", origin);
}

void AccessControl::check_token(const Call& call) const {
  if (token_.empty()) return;
  const std::string header = call.header("Authorization");
  const std::string_view scheme = "bearer ";
  if (lower_case(header.substr(0, scheme.size())) == scheme && are_equal(header.substr(scheme.size()), token_)) return;
  if (are_equal(call.cookie(cookie_), client::url_encoded(token_))) return;
  reject(401,
         "the request needs the server's token, as 'Authorization: Bearer TOKEN', or the link that it has printed");
}

bool AccessControl::admit(Call& call) const {
  if (call.queries("token").empty() || token_.empty()) return false;
  if (!are_equal(call.query("token"), token_)) reject(401, "the link's token is not this server's");
  call.set_header("Set-Cookie", fmt::format("{}={}; Path=/; HttpOnly; SameSite=Strict{}", cookie_,
                                            client::url_encoded(token_), call.is_secure() ? "; Secure" : ""));
  call.set_header("Location", "/");
  call.reply(303);
  return true;
}

}  // namespace weft::server
