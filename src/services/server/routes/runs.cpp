// Runs that are not queued: a call with arrays, a stream over HTTP, and Skema's runs on raw ports.
#include <Poco/Net/IPAddress.h>
#include <sys/socket.h>

#include <algorithm>

#include "base/dtype.hpp"
#include "base/text.hpp"
#include "formats/base64.hpp"
#include "services/server/errors.hpp"
#include "services/server/routes/routes.hpp"

namespace weft::server {
namespace {

using Lane = Pool::Lane;

constexpr const char* packed = "application/octet-stream";

ProgramText program_at(const RouteContext& visit) {
  try {
    return ProgramText::of(visit.parts[0], visit.services.store);
  } catch (const InputError& error) {
    reject(404, "{}", error.what());
  }
}

void call_with_arrays(const RouteContext& visit) {
  Bundle order = Bundle::decode(visit.call.body(Bundle::max_bytes));
  order.head = {{"do", "call"},
                {"program", program_at(visit).text},
                {"settings", settings_in(order.head)},
                {"device", order.head.value("device", "")},
                {"arrays", order.head.value("arrays", Json::array())}};
  visit.call.reply(200, Bundle::media_type, visit.ask(Lane::call, std::move(order)).encode());
}

Json stream_order(const RouteContext& visit, const ProgramText& program) {
  return {{"do", "stream"},
          {"program", program.text},
          {"settings", visit.call.queries("set")},
          {"device", visit.call.query("device")},
          {"idle_seconds", visit.services.settings.idle_seconds},
          {"room", visit.services.store.free_bytes()}};
}

// The worker takes the input as fast as it can and spools the output, so a client may read while it sends, or after.
// A TLS connection cannot be used by two threads, so there the reply begins only after the request.
void stream_over_http(const RouteContext& visit) {
  Call& call = visit.call;
  auto input = workers::socket_pair();
  auto output = workers::socket_pair();
  std::atomic<bool> is_broken = false;
  Pool::Order order{
      Lane::stream, {stream_order(visit, program_at(visit))}, {}, [&] { return is_broken || call.has_hung_up(); }};
  order.descriptors.push_back(std::move(input.second));
  order.descriptors.push_back(std::move(output.second));
  std::future<Bundle> run = std::async(std::launch::async, [&] { return visit.services.pool.ask(std::move(order)); });
  std::future<void> feeding = std::async(call.is_secure() ? std::launch::deferred : std::launch::async, [&] {
    try {
      bool is_taken = true;
      call.read([&](std::string_view part) {
        is_taken = is_taken && workers::send_all(input.first.get(), std::as_bytes(std::span(part)));
      });
      shutdown(input.first.get(), SHUT_WR);
    } catch (const std::exception&) {
      is_broken = true;
      throw;
    }
  });
  try {
    if (call.is_secure()) feeding.wait();
    std::string block(1 << 16, '\0');
    for (ssize_t count = 0; (count = TEMP_FAILURE_RETRY(recv(output.first.get(), block.data(), block.size(), 0))) > 0;)
      call.stream(packed, std::string_view(block).substr(0, count));
    if (is_broken) feeding.get();
    run.get();
    feeding.get();
    call.stream(packed, "");
  } catch (const std::exception&) {
    is_broken = true;
    // Let a client that is still sending finish, so that it can then read the error.
    if (feeding.valid() && feeding.wait_for(std::chrono::seconds(2)) == std::future_status::timeout)
      call.stop_reading();
    throw;
  }
}

// "3.x" as [3, "x"].
Json as_point(const std::string& port) {
  const std::size_t dot = port.find('.');
  return {std::stoll(port.substr(0, dot)), port.substr(dot + 1)};
}

// A client may pad the text or not, and a '+' that it has not escaped in a form arrives as a space.
std::vector<unsigned char> decode_constant(std::string text) {
  std::erase_if(text, [](char letter) { return letter == '\n' || letter == '\r'; });
  std::ranges::replace(text, ' ', '+');
  text.resize(text.find_last_not_of('=') + 1);
  text.resize((text.size() + 3) / 4 * 4, '=');
  auto bytes = formats::decode_base64(text);
  if (!bytes) refuse("a constant buffer is not base64");
  return std::move(*bytes);
}

void add_constants(const Json& request, const Json& inputs, Bundle& order) {
  for (const Json& constant : request.value("cbuffs", Json::array())) {
    const Json& point = constant.at(0);
    const std::string name = fmt::format("{}.{}", point.at(0).get<std::int64_t>(), point.at(1).get<std::string>());
    const auto port =
        std::ranges::find(inputs, name, [](const Json& each) { return each.at("name").get<std::string>(); });
    if (port == inputs.end()) refuse("the program has no constant buffer {}", name);
    const std::vector<unsigned char> bytes = decode_constant(constant.at(1));
    const DType type = parse_dtype(port->at("type").get<std::string>()).value();
    const std::size_t element = size_of(type) * std::max(port->at("width").get<int>(), 1);
    if (bytes.size() % element != 0)
      refuse("the constant buffer {} has {} bytes, but its elements have {}", name, bytes.size(), element);
    const Buffer elements(type, {static_cast<std::int64_t>(bytes.size() / size_of(type))});
    std::ranges::copy(std::as_bytes(std::span(bytes)), elements.mutable_data());
    order.add(name, elements);
  }
}

void open_raw_run(const RouteContext& visit) {
  const std::string peer = visit.call.peer_address();
  if (peer != visit.call.own_address() && !Poco::Net::IPAddress(peer).isLoopback() &&
      !visit.services.settings.is_insecure)
    reject(403,
           "raw ports have no token and no TLS, so they are for this machine alone unless the server has --insecure");
  const Json request = client::parse_json(visit.call.form_field("data"), "the run");
  const std::string id = request.at("pid");
  const ProgramText program{id, visit.services.store.program(id)};
  Bundle order{stream_order(visit, program)};
  const Json found = check(visit, program, order.head["settings"]);
  if (found.at("valid") != true) throw InputError(found.at("diagnostics").at(0).at("message"));
  add_constants(request, found.at("inputs"), order);
  order.head["peer"] = peer;
  if (const std::optional<uid_t> user = visit.call.peer_user()) order.head["peer_user"] = *user;

  std::set<std::string> given;
  for (std::size_t k = 0; k < order.arrays.size(); ++k) given.insert(order.name_of(k));
  Json reply{{"ins", Json::array()}, {"outs", Json::array()}};
  for (const Json& port : found.at("inputs")) {
    const std::string name = port.at("name");
    if (given.contains(name)) continue;
    if (std::ranges::any_of(found.at("parameters"), [&](const Json& each) { return each.at("name") == name; }))
      refuse("the constant buffer {} is not among the run's cbuffs", name);
    reply["ins"].push_back(Json::array({as_point(name)}));
  }
  for (const Json& port : found.at("outputs")) reply["outs"].push_back(Json::array({as_point(port.at("name"))}));
  const std::vector<int> numbers =
      visit.services.runs.open(std::move(order), visit.call.own_address(), reply["ins"].size() + reply["outs"].size());
  for (auto number = numbers.begin(); const char* side : {"ins", "outs"}) {
    for (Json& port : reply[side]) port.push_back(*number++);
  }
  visit.call.reply(200, reply);
}

}  // namespace

std::vector<Route> run_routes() {
  return {{"POST", "/api/programs/{id}/call", call_with_arrays},
          {"POST", "/api/programs/{id}/stream", stream_over_http},
          {"POST", "/runs", open_raw_run}};
}

}  // namespace weft::server
