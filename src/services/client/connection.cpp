#include "services/client/connection.hpp"

#include <Poco/Net/HTTPRequest.h>
#include <Poco/Net/HTTPResponse.h>
#include <Poco/Net/HTTPSClientSession.h>
#include <Poco/URI.h>

#include <algorithm>
#include <sstream>

#include "base/environment.hpp"
#include "base/errors.hpp"

namespace weft::client {
namespace {

using namespace Poco::Net;

constexpr std::size_t block_size = 1 << 16;
const Poco::Timespan connect_timeout(10, 0);
// Effectively no timeout (a week), since the server limits a run's time itself.
const Poco::Timespan reply_timeout(7, 0, 0, 0, 0);

[[noreturn]] void throw_for(const HTTPResponse& response, std::istream& body, const std::string& url) {
  std::string text(block_size, '\0');
  text.resize(body.read(text.data(), std::ssize(text)).gcount());
  const Json json = Json::parse(text, nullptr, false);
  const int status = response.getStatus();
  if (!json.is_object() || !json.value("error", Json()).is_string())
    fail("{} answers with {} {}, which is not how Weft does", url, status, response.getReason());
  const std::string message = json["error"];
  if (status == 400 || status == 404 || status == 409 || status == 413) throw InputError(message);
  if (status == 401) fail("{} does not take the token; set WEFT_TOKEN to the one that it has printed", url);
  throw RunError(message);
}

}  // namespace

Connection::Connection(const std::string& url, const std::string& token)
    : token_(token.empty() ? environment("WEFT_TOKEN").value_or("") : token) {
  try {
    const Poco::URI address(url);
    if (!address.getHost().empty() && (address.getScheme() == "http" || address.getScheme() == "https"))
      url_ = address.getScheme() + "://" + address.getAuthority();
    Poco::URI::encode(address.getPath().substr(0, address.getPath().find_last_not_of('/') + 1), "?#", prefix_);
    for (const auto& [name, value] : address.getQueryParameters()) {
      if (name == "token" && token.empty()) token_ = value;
    }
  } catch (const Poco::SyntaxException&) {
    url_.clear();
  }
  if (url_.empty()) refuse("'{}' is not a server's address; write one like http://127.0.0.1:8080", url);
  if (std::ranges::any_of(token_, [](char letter) { return letter <= ' '; }))
    refuse("a token can have only visible ASCII characters");
}

Connection::~Connection() = default;

// Reuses an idle connection if it can. One that polls as readable has been closed by the server.
Connection::Session Connection::take_session() {
  for (const std::lock_guard lock(mutex_); !idle_.empty(); idle_.pop_back()) {
    Session& last = idle_.back();
    if (!last->connected() || last->socket().poll(0, Socket::SELECT_READ)) continue;
    Session session = std::move(last);
    idle_.pop_back();
    return session;
  }
  const Poco::URI address(url_);
  Session session;
  if (address.getScheme() == "https") {
    const Context::Ptr trust(new Context(Context::TLS_CLIENT_USE, environment("WEFT_CA_FILE").value_or(""),
                                         Context::VERIFY_STRICT, 9, true));
    session = std::make_unique<HTTPSClientSession>(address.getHost(), address.getPort(), trust);
  } else {
    session = std::make_unique<HTTPClientSession>(address.getHost(), address.getPort());
  }
  session->setKeepAlive(true);
  session->setTimeout(connect_timeout, reply_timeout, reply_timeout);
  return session;
}

void Connection::exchange(Session session, const Request& request, const std::function<void(std::string_view)>& take) {
  HTTPRequest head(request.method, prefix_ + request.path, HTTPMessage::HTTP_1_1);
  if (!token_.empty()) head.setCredentials("Bearer", token_);
  head.setContentType(request.type);
  head.setContentLength64(static_cast<std::int64_t>(request.length));
  std::ostream& out = session->sendRequest(head);
  std::string block(block_size, '\0');
  // A server that refuses a long body answers without waiting for it.
  for (std::uint64_t left = request.length; left > 0 && out;) {
    const std::streamsize count = request.body->read(block.data(), std::min<std::int64_t>(left, block_size)).gcount();
    if (count == 0) refuse("a file was cut short while it was being sent");
    out.write(block.data(), count);
    left -= count;
    if (left > 0 && !session->secure() && session->socket().poll(0, Socket::SELECT_READ)) break;
  }
  HTTPResponse response;
  std::istream& in = session->receiveResponse(response);
  if (response.getStatus() >= 300) throw_for(response, in, url_);
  if (response.getContentType() == "text/event-stream") {
    for (std::string line; std::getline(in, line);) take(line);
    return;
  }
  std::int64_t length = 0;
  for (; response.getStatus() != 204 && in.read(block.data(), std::ssize(block)).gcount() > 0; length += in.gcount())
    take(std::string_view(block).substr(0, in.gcount()));
  if (in.bad() || length < response.getContentLength64()) fail("the reply from {} was cut short", url_);
  const std::lock_guard lock(mutex_);
  if (response.getKeepAlive()) idle_.push_back(std::move(session));
}

void Connection::send(const Request& request, const std::function<void(std::string_view)>& take) {
  try {
    exchange(take_session(), request, take);
  } catch (const Poco::Exception& error) {
    fail("cannot reach the server at {}: {}", url_, error.displayText());
  }
}

std::string Connection::send(const std::string& method, const std::string& path, const std::string& type,
                             const std::string& body) {
  std::istringstream stream(body);
  std::string reply;
  send({method, path, type, &stream, body.size()}, [&](std::string_view part) { reply += part; });
  return reply;
}

Json Connection::ask(const std::string& method, const std::string& path, const Json& body) {
  const std::string reply = send(method, path, "application/json", body.is_null() ? "" : to_text(body));
  return reply.empty() ? Json() : parse_json(reply, "the server's reply");
}

std::string url_encoded(const std::string& text) {
  std::string encoded;
  Poco::URI::encode(text, "!#$&'()*+,/:;=?@[]", encoded);
  return encoded;
}

}  // namespace weft::client
