// Storing, listing, checking, explaining and previewing programs.
#include <fmt/format.h>

#include "programs/catalog.hpp"
#include "services/server/errors.hpp"
#include "services/server/routes/routes.hpp"
#include "services/server/work/describe.hpp"

namespace weft::server {
namespace {

using Lane = Pool::Lane;

// Skema's route and the API's differ only in their replies.
void store_program(const RouteContext& visit, int status, const char* key) {
  const std::string text = visit.call.form_field("data");
  const Json graph = client::parse_json(text, "the program");
  if (!graph.is_object()) refuse("the program must be a JSON object");
  const ProgramText program{Store::id_of(graph), text};
  if (!accept(visit, program)) return;
  visit.services.store.add_program(program.id, text);
  visit.call.reply(status, {{key, program.id}});
}

void list_standard_programs(const RouteContext& visit) {
  Json list = Json::array();
  for (const catalog::Entry& entry : programs::entries()) {
    if (!entry.is_workflow) list.push_back(describe(entry));
  }
  for (const catalog::Entry& entry : programs::operations()) list.emplace_back(describe(entry))["is_operation"] = true;
  visit.call.reply(200, list);
}

// The worker gets the request, with the program's text and the files' paths in place of their ids.
void inspect(const RouteContext& visit, const char* what) {
  Store& store = visit.services.store;
  Json order = visit.call.json();
  order["do"] = what;
  order["program"] = ProgramText::of(order.at("program"), store).text;
  order["settings"] = settings_in(order);
  order["room"] = store.free_bytes();
  Json inputs = Json::array();
  Json names = Json::object();
  for (const Json& input : order.value("inputs", Json::array())) {
    const Json file = store.file(input.at("file"));
    inputs.push_back(word_for(input, store.path_of(file)));
    names[store.path_of(file).string()] = file["name"];
  }
  order.update({{"inputs", inputs}, {"names", names}});
  try {
    Json reply = visit.ask(Lane::quick, {order}).head;
    if (reply.contains("diagnostics")) {
      for (Json& each : reply["diagnostics"]) each["message"] = in_clients_names(each["message"], names);
    }
    if (reply.contains("warnings")) {
      for (Json& each : reply["warnings"]) each = in_clients_names(each, names);
    }
    visit.call.reply(200, reply);
  } catch (const InputError& error) {
    throw InputError(in_clients_names(error.what(), names));
  }
}

}  // namespace

Json check(const RouteContext& visit, const ProgramText& program, const std::vector<std::string>& settings) {
  return visit.ask(Lane::quick, {{{"do", "check"}, {"program", program.text}, {"settings", settings}}}).head;
}

std::optional<Json> accept(const RouteContext& visit, const ProgramText& program,
                           const std::vector<std::string>& settings) {
  Json found = check(visit, program, settings);
  if (found.at("valid") == true) return std::make_optional<Json>(std::move(found));
  std::vector<std::string> messages;
  for (const Json& each : found.at("diagnostics")) messages.push_back(each.at("message"));
  visit.call.reply(400,
                   {{"error", fmt::format("{}", fmt::join(messages, "\n"))}, {"diagnostics", found.at("diagnostics")}});
  return std::nullopt;
}

std::vector<Route> program_routes() {
  return {{"POST", "/programs", [](const RouteContext& visit) { store_program(visit, 200, "pid"); }},
          {"POST", "/api/programs", [](const RouteContext& visit) { store_program(visit, 201, "id"); }},
          {"GET", "/api/programs",
           [](const RouteContext& visit) {
             visit.call.reply(200,
                              visit.services.store.database().run("SELECT id, created FROM programs ORDER BY rowid"));
           }},
          {"GET", "/api/programs/{id}",
           [](const RouteContext& visit) {
             reply_with_text(visit.call, visit.services.store.program(visit.parts[0]), "application/json");
           }},
          {"DELETE", "/api/programs/{id}",
           [](const RouteContext& visit) {
             visit.services.store.remove_program(visit.parts[0]);
             visit.call.reply(204);
           }},
          {"GET", "/api/standard-programs", list_standard_programs},
          {"POST", "/api/check", [](const RouteContext& visit) { inspect(visit, "check"); }},
          {"POST", "/api/explain", [](const RouteContext& visit) { inspect(visit, "explain"); }},
          {"POST", "/api/preview", [](const RouteContext& visit) { inspect(visit, "preview"); }}};
}

}  // namespace weft::server
