#include "services/server/call.hpp"

#include <Poco/Net/HTMLForm.h>
#include <Poco/Net/HTTPServerParams.h>
#include <Poco/Net/HTTPServerRequestImpl.h>
#include <Poco/Net/HTTPServerResponse.h>
#include <Poco/Net/HTTPServerSession.h>
#include <Poco/Net/HTTPStream.h>
#include <Poco/Net/PartHandler.h>
#include <Poco/Net/StreamSocket.h>
#include <Poco/URI.h>
#include <poll.h>

#include <charconv>
#include <sstream>

#include "base/text.hpp"
#include "services/server/errors.hpp"

namespace weft::server {
namespace {

using namespace Poco::Net;

constexpr std::size_t block_size = 1 << 16;
constexpr std::chrono::seconds linger_time{2};

// Gives what there is as soon as it is there, up to that many bytes, and then their number.
std::uint64_t pass_on(std::istream& in, std::uint64_t most, const std::function<void(std::string_view)>& take) {
  std::array<char, block_size> block;
  std::uint64_t bytes = 0;
  for (; bytes < most && in.peek() != std::istream::traits_type::eof(); bytes += in.gcount())
    take({block.data(),
          static_cast<std::size_t>(in.readsome(block.data(), std::min<std::uint64_t>(block.size(), most - bytes)))});
  return bytes;
}

// POCO takes a field that has a file's name for a file.
struct FilePart final : PartHandler {
  std::string wanted;
  std::optional<std::string> text;

  void handlePart(const MessageHeader& header, std::istream& stream) override {
    std::string kind;
    NameValueCollection parameters;
    MessageHeader::splitParameters(header.get("Content-Disposition", ""), kind, parameters);
    if (parameters.get("name", "") == wanted)
      text.emplace(std::istreambuf_iterator<char>(stream), std::istreambuf_iterator<char>());
  }
};

}  // namespace

Call::Call(HTTPServerRequest& request, HTTPServerResponse& response)
    : request_(request), response_(response), timeout_(request.serverParams().getTimeout().totalMilliseconds()) {
  static_cast<HTTPServerRequestImpl&>(request).socket().setSendTimeout(request.serverParams().getTimeout());
}

const std::string& Call::method() const { return request_.getMethod(); }
std::string Call::path() const { return Poco::URI(request_.getURI()).getPath(); }
std::string Call::header(const std::string& name) const { return request_.get(name, ""); }
std::string Call::own_address() const { return request_.serverAddress().host().toString(); }
std::string Call::peer_address() const { return request_.clientAddress().host().toString(); }
bool Call::is_secure() const { return request_.secure(); }
int Call::status() const { return response_.getStatus(); }
int Call::descriptor() const { return static_cast<HTTPServerRequestImpl&>(request_).socket().impl()->sockfd(); }

std::vector<std::string> Call::queries(const std::string& name) const {
  std::vector<std::string> values;
  for (const auto& [key, value] : Poco::URI(request_.getURI()).getQueryParameters()) {
    if (key == name) values.push_back(value);
  }
  return values;
}

std::string Call::query(const std::string& name) const {
  const std::vector<std::string> values = queries(name);
  return values.empty() ? "" : values.back();
}

std::string Call::cookie(const std::string& name) const {
  NameValueCollection cookies;
  request_.getCookies(cookies);
  return cookies.get(name, "");
}

bool Call::has_hung_up() const {
  pollfd watched{descriptor(), POLLRDHUP};
  return poll(&watched, 1, 0) > 0;
}

std::uint64_t Call::length(std::uint64_t limit) const {
  if (request_.getChunkedTransferEncoding()) reject(411, "the request must have a Content-Length");
  const std::uint64_t bytes = std::max<std::int64_t>(request_.getContentLength64(), 0);
  if (bytes > limit) reject(413, "the body has {}, and the limit is {}", format_bytes(bytes), format_bytes(limit));
  return bytes;
}

void Call::read(const std::function<void(std::string_view)>& take) {
  const auto counted = [&](std::string_view part) {
    received_ += part.size();
    take(part);
  };
  if (request_.getChunkedTransferEncoding()) return read_chunks(counted);
  const std::uint64_t bytes = std::max<std::int64_t>(request_.getContentLength64(), 0);
  if (pass_on(request_.stream(), bytes, counted) < bytes) refuse("the request's body was cut short");
  has_read_ = true;
}

// POCO's own reader takes chunks that are cut short for whole ones.
void Call::read_chunks(const std::function<void(std::string_view)>& take) {
  HTTPInputStream in(static_cast<HTTPServerRequestImpl&>(request_).session());
  std::array<char, 256> line{};
  for (std::uint64_t size = 1; size > 0;) {
    if (!in.getline(line.data(), line.size()) || in.eof() ||
        std::from_chars(line.data(), line.data() + in.gcount(), size, 16).ec != std::errc() ||
        pass_on(in, size, take) < size || (size > 0 && (in.get() != '\r' || in.get() != '\n')))
      refuse("the request's body was cut short, or is not in chunks");
  }
}

// Closing on a body that is still coming would reset the connection, and the client might never see the reply.
void Call::linger() const {
  std::array<char, block_size> ignored;
  const auto end = std::chrono::steady_clock::now() + linger_time;
  if (!is_secure()) shutdown(descriptor(), SHUT_WR);
  for (pollfd watched{descriptor(), POLLIN}; std::chrono::steady_clock::now() < end;) {
    if (poll(&watched, 1, 100) > 0 && recv(descriptor(), ignored.data(), ignored.size(), MSG_DONTWAIT) <= 0) return;
  }
}

std::string Call::body(std::size_t limit) {
  length(limit);
  std::string text;
  read([&](std::string_view part) { text += part; });
  return text;
}

Json Call::json() {
  Json json = client::parse_json(body(), "the request");
  if (!json.is_object()) refuse("the request must be a JSON object");
  return json;
}

std::string Call::form_field(const std::string& name) {
  std::string text = body();
  const std::size_t first = text.find_first_not_of(" \t\r\n\xef\xbb\xbf");
  if (first != std::string::npos && text[first] == '{') return text;
  std::istringstream stream(text);
  HTMLForm form;
  form.setValueLengthLimit(max_text);
  FilePart file;
  file.wanted = name;
  form.load(request_, stream, file);
  if (!file.text && !form.has(name)) refuse("the request needs the form field '{}', or a JSON body", name);
  return file.text ? *file.text : form.get(name);
}

void Call::set_header(const std::string& name, const std::string& value) { response_.set(name, value); }

void Call::reply(int status, const Json& json) {
  reply(status, "application/json", json.is_null() ? "" : client::to_text(json) + "\n");
}

void Call::reply(int status, const std::string& type, std::string_view body) {
  const bool is_unread = !has_read_ && (request_.getChunkedTransferEncoding() || request_.getContentLength64() > 0);
  if (is_unread) response_.setKeepAlive(false);
  response_.setStatusAndReason(static_cast<HTTPResponse::HTTPStatus>(status));
  response_.setContentType(type);
  response_.setContentLength64(std::ssize(body));
  response_.send() << body << std::flush;
  if (is_unread) linger();
}

void Call::reply(int status, const std::string& type, std::istream& body, std::uint64_t bytes) {
  response_.setStatusAndReason(static_cast<HTTPResponse::HTTPStatus>(status));
  response_.setContentType(type);
  response_.setContentLength64(static_cast<std::int64_t>(bytes));
  response_.setKeepAlive(response_.getKeepAlive() && request_.getContentLength64() <= 0);
  out_ = &response_.send();
  if (method() == "HEAD" || status == HTTPResponse::HTTP_NOT_MODIFIED) return;
  std::array<char, block_size> block;
  for (std::uint64_t left = bytes; left > 0; left -= body.gcount()) {
    if (!body.read(block.data(), std::min<std::uint64_t>(left, block.size())) ||
        !out_->write(block.data(), body.gcount()))
      fail("the file could not be sent");
  }
}

void Call::stream(const std::string& type, std::string_view part) {
  if (out_ == nullptr) {
    response_.setContentType(type);
    response_.set("X-Accel-Buffering", "no");  // Or nginx would hold the parts back.
    response_.setChunkedTransferEncoding(true);
    response_.setKeepAlive(false);
    out_ = &response_.send();
  }
  std::uint64_t seen = received_;
  for (pollfd watched{descriptor(), POLLOUT}; poll(&watched, 1, static_cast<int>(timeout_.count())) == 0;) {
    if (std::exchange(seen, received_) == received_) fail("the client does not read");
  }
  if (!(*out_ << part << std::flush)) fail("the client has gone, or does not read");
}

void Call::stop_reading() { shutdown(descriptor(), SHUT_RD); }

// Connecting to no address is the way to reset a connection without closing its descriptor, which is POCO's.
void Call::fail_with(int status, const Json& error) {
  if (!response_.sent()) {
    response_.setKeepAlive(false);
    return reply(status, error);
  }
  const sockaddr nowhere{.sa_family = AF_UNSPEC};
  if (connect(descriptor(), &nowhere, sizeof nowhere) != 0) shutdown(descriptor(), SHUT_RDWR);
  response_.setKeepAlive(false);
  response_.setStatus(static_cast<HTTPResponse::HTTPStatus>(status));
}

}  // namespace weft::server
