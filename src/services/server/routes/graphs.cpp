// The graphs that the editor keeps on the server.
#include "services/server/routes/routes.hpp"

namespace weft::server {
namespace {

void send_revision(const RouteContext& visit) {
  const auto number =
      visit.parts.size() > 1 ? std::optional(std::strtoll(visit.parts[1].c_str(), nullptr, 10)) : std::nullopt;
  reply_with_text(visit.call, client::to_text(visit.services.graphs.revision(visit.parts[0], number)),
                  "application/json");
}

void save_graph(const RouteContext& visit) {
  visit.call.reply(200, visit.services.graphs.save(visit.parts[0], visit.call.json()));
}

void remove_graph(const RouteContext& visit) {
  visit.services.graphs.remove(visit.parts[0]);
  visit.call.reply(204);
}

}  // namespace

std::vector<Route> graph_routes() {
  return {{"GET", "/api/graphs", [](const RouteContext& visit) { visit.call.reply(200, visit.services.graphs.all()); }},
          {"GET", "/api/graphs/{id}", send_revision},
          {"PUT", "/api/graphs/{id}", save_graph},
          {"DELETE", "/api/graphs/{id}", remove_graph},
          {"GET", "/api/graphs/{id}/revisions",
           [](const RouteContext& visit) { visit.call.reply(200, visit.services.graphs.history(visit.parts[0])); }},
          {"GET", "/api/graphs/{id}/revisions/{number}", send_revision}};
}

}  // namespace weft::server
