#include "weft/server.hpp"

#include <algorithm>
#include <bit>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "services/client/connection.hpp"

namespace weft {

using client::Bundle;
using client::Json;

struct RemoteExecutable::State {
  std::shared_ptr<client::Connection> connection;
  std::string id;
  Json head;                         // The JSON that every call starts from.
  std::vector<std::string> outputs;  // Names, in the program's order.
  std::string prefix{};              // Prepended to each parameter's name.
};

namespace {

std::string as_text(const Scalar& number) {
  if (number.dtype() == DType::float64) return fmt::format("{}", std::bit_cast<double>(number.bits()));
  if (number.dtype() == DType::float32)
    return fmt::format("{}", static_cast<double>(std::bit_cast<float>(static_cast<std::uint32_t>(number.bits()))));
  return is_signed_integer(number.dtype()) ? std::to_string(static_cast<std::int64_t>(number.bits()))
                                           : std::to_string(number.bits());
}

}  // namespace

RemoteExecutable::RemoteExecutable(State state) : state_(std::make_shared<const State>(std::move(state))) {}

Results RemoteExecutable::run(std::span<const Argument> arguments) const {
  Bundle call{state_->head};
  std::map<std::string, Buffer> given;
  for (const auto& [name, value] : arguments) {
    if (const auto* number = std::get_if<Scalar>(&value)) {
      call.head["set"][state_->prefix + name] = as_text(*number);
    } else if (std::ranges::count(state_->outputs, name) > 0) {
      given.emplace(name, std::get<Buffer>(value));
    } else {
      call.add(name, std::get<Buffer>(value));
    }
  }
  const std::string body = call.encode();
  if (body.size() > Bundle::max_bytes)
    refuse("a call takes at most {}, not {}; use a job", format_bytes(Bundle::max_bytes), format_bytes(body.size()));
  const Bundle reply = Bundle::decode(
      state_->connection->send("POST", fmt::format("/api/programs/{}/call", state_->id), Bundle::media_type, body));

  Results results{{}, reply.head.at("warnings")};
  std::map<std::string, Buffer> got;
  for (const Buffer& array : reply.arrays) got.emplace(reply.name_of(got.size()), array);
  for (const std::string& name : state_->outputs) {
    const Buffer& array = got.at(name);
    const Buffer& to = results.outputs.emplace_back(name, given.contains(name) ? given.at(name) : array).second;
    if (to.dtype() != array.dtype() || to.extents() != array.extents()) {
      refuse("the output '{}' is {} {}, but its memory is {} {}", name, name_of(array.dtype()),
             format_extents(array.extents()), name_of(to.dtype()), format_extents(to.extents()));
    }
    if (given.contains(name)) std::copy_n(array.data(), array.byte_size(), to.mutable_data());
  }
  return results;
}

Server::Server(const std::string& url, const std::string& token)
    : connection_(std::make_shared<client::Connection>(url, token)) {}

RemoteExecutable Server::load(const std::string& program, const std::map<std::string, std::string>& settings,
                              const std::string& device) const {
  RemoteExecutable::State state{connection_, program, {{"set", settings}, {"device", device}}};
  if (program.find('{') != std::string::npos)
    state.id = Json::parse(connection_->send("POST", "/api/programs", "application/json", program)).at("id");
  const Json described = connection_->ask("POST", "/api/check", {{"program", state.id}, {"set", settings}});
  if (described.at("valid") != true) throw InputError(described.at("diagnostics").at(0).at("message"));
  for (const Json& port : described.at("outputs"))
    state.outputs.push_back(port.at(port.value("alias", "").empty() ? "name" : "alias"));
  return RemoteExecutable(std::move(state));
}

RemoteExecutable Server::compile(const Program& program, const std::string& device) const {
  RemoteExecutable::State state = *load(program.save_graph(), {}, device).state_;
  state.prefix = "0.";
  state.outputs.clear();
  for (const Program::Port& port : program.outputs()) state.outputs.push_back(port.name);
  return RemoteExecutable(std::move(state));
}

}  // namespace weft
