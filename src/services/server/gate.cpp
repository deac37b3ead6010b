#include "services/server/gate.hpp"

#include <Poco/Net/IPAddress.h>
#include <Poco/URI.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <openssl/crypto.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>

#include "base/environment.hpp"
#include "base/text.hpp"
#include "formats/input_file.hpp"
#include "services/server/errors.hpp"
#include "services/server/store.hpp"

namespace weft::server {
namespace {

namespace fs = std::filesystem;
using formats::lower_case;

constexpr std::size_t token_bytes = 24;

// Compares in constant time. Hashing first also hides the secret's length.
bool are_equal(const std::string& given, const std::string& secret) {
  const std::string digest = sha256(given);
  return CRYPTO_memcmp(digest.data(), sha256(secret).data(), digest.size()) == 0;
}

// A file that others could read, or that was cut short, gives way to a new one.
std::string kept_token(const fs::path& path) {
  std::string token;
  std::ifstream(path) >> token;
  const fs::perms others = fs::perms::group_all | fs::perms::others_all;
  if (token.size() >= 2 * token_bytes && (fs::status(path).permissions() & others) == fs::perms::none) return token;
  fs::remove(path);
  token = random_id(token_bytes);
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (!file || dprintf(file.get(), "%s\n", token.c_str()) < 0 || fsync(file.get()) != 0)
    fail("cannot write {}: {}", path.string(), describe_errno(errno));
  return token;
}

}  // namespace

void refuse_exposure(const Settings& settings, bool is_loopback) {
  if (is_loopback) return;
  if (settings.has_no_token) refuse("--no-token is allowed only on loopback, which {} is not", settings.host);
  if (settings.certificate.empty() && !settings.is_insecure) {
    refuse(
        "on {} the token would cross the network in the clear; give --certificate and --key, or stay on loopback and "
        "use an SSH tunnel, or give --insecure if you trust the network",
        settings.host);
  }
}

// The cookie's name includes the port, because browsers share cookies among all ports of a host.
AccessControl::AccessControl(const Settings& settings, bool is_loopback, int port)
    : secret_(kept_token(settings.state / "token")),
      token_(settings.has_no_token ? "" : environment("WEFT_TOKEN").value_or(secret_)),
      is_loopback_(is_loopback),
      cookie_(fmt::format("weft-{}", port)),
      names_{"localhost", lower_case(settings.host)} {
  if (std::ranges::any_of(token_, [](char letter) { return letter <= ' '; }))
    refuse("WEFT_TOKEN can have only visible ASCII characters");
  for (const std::string& name : settings.names) names_.insert(lower_case(name));
  std::array<char, 256> own{};
  if (!is_loopback && gethostname(own.data(), own.size() - 1) == 0) names_.insert(lower_case(own.data()));
  if (settings.public_url.empty()) return;
  if (!settings.public_url.starts_with("http://") && !settings.public_url.starts_with("https://"))
    refuse("--public-url takes one like https://hub.example/user/me/weft/, not '{}'", settings.public_url);
  if (settings.has_no_token) refuse("--no-token cannot go with --public-url, which lets in more than this machine");
  const Poco::URI url(settings.public_url);
  names_.insert(url.getHost());
  origin_ = url.getScheme() + "://" + url.getAuthority();
  prefix_ = url.getPath().substr(0, url.getPath().find_last_not_of('/') + 1);
}

std::string AccessControl::own_path(const Call& call) const {
  const std::string path = call.path();
  return (path + "/").starts_with(prefix_ + "/") ? path.substr(prefix_.size()) : path;
}

// A proxy may change Host. A browser still tells, in a header that no page can set, that the page is the server's own.
void AccessControl::check_origin(const Call& call) const {
  const std::string host = lower_case(call.header("Host"));
  const std::string name = host.starts_with('[') ? host.substr(1, host.find(']') - 1) : host.substr(0, host.find(':'));
  Poco::Net::IPAddress address;
  const bool is_own = Poco::Net::IPAddress::tryParse(name, address) && (address.isLoopback() || !is_loopback_);
  if (!host.empty() && !is_own && !names_.contains(name))
    reject(403, "this server is not called '{}'; start it with --name or --public-url to allow that", name);
  if (!token_.empty() && call.header("Sec-Fetch-Site") == "same-origin") return;
  const std::string origin = lower_case(call.header("Origin"));
  if (!origin.empty() && origin != "http://" + host && origin != "https://" + host && origin != origin_)
    reject(403, "a page from {} may not use this server; if that is its proxy, start it with --public-url", origin);
}

// A browser sends a cookie to every port of the host, where another user may listen. So a cookie is good only for the
// user, or the address, to which it was given. The last address in X-Forwarded-For is the one that a proxy has seen.
std::string AccessControl::cookie_for(const Call& call) const {
  const std::optional<uid_t> user = call.peer_user();
  const std::string forwarded = call.header("X-Forwarded-For");
  const std::string holder = fmt::format("{} {} {}", token_, user ? std::to_string(*user) : call.peer_address(),
                                         forwarded.substr(forwarded.find_last_of(", ") + 1));
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  HMAC(EVP_sha256(), secret_.data(), static_cast<int>(secret_.size()),
       reinterpret_cast<const unsigned char*>(holder.data()), holder.size(), digest.data(), nullptr);
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

void AccessControl::check_token(const Call& call) const {
  if (token_.empty()) return;
  const std::string header = call.header("Authorization");
  const std::string_view scheme = "bearer ";
  if (lower_case(header.substr(0, scheme.size())) == scheme && are_equal(header.substr(scheme.size()), token_)) return;
  const bool is_from_another_page = call.header("Sec-Fetch-Site").ends_with("-site");
  if (!is_from_another_page && are_equal(call.cookie(cookie_), cookie_for(call))) return;
  reject(401,
         "the request needs the server's token, as 'Authorization: Bearer TOKEN', or the link that it has printed");
}

// With no Path, the cookie goes to the folder of the link, wherever a proxy has put that.
AccessControl::Link AccessControl::admit(Call& call) const {
  if (call.queries("token").empty() || token_.empty()) return Link::none;
  if (!are_equal(call.query("token"), token_)) return Link::wrong;
  const bool is_secure = call.is_secure() || call.header("X-Forwarded-Proto") == "https";
  call.set_header("Set-Cookie", fmt::format("{}={}; HttpOnly; SameSite=Strict{}", cookie_, cookie_for(call),
                                            is_secure ? "; Secure" : ""));
  return Link::right;
}

}  // namespace weft::server
