// Uploading and downloading files.
#include "services/server/routes/routes.hpp"
#include "weft/error.hpp"

namespace weft::server {
namespace {

void upload(const RouteContext& visit) {
  Call& call = visit.call;
  const auto fill = [&](AtomicFile& file) { call.read([&](std::string_view part) { file.write(part); }); };
  call.reply(201, visit.services.store.add_file(call.query("name"), call.length(visit.services.settings.upload), fill));
}

void list(const RouteContext& visit) { visit.call.reply(200, visit.services.store.files()); }

void download(const RouteContext& visit) {
  const Json file = visit.services.store.file(visit.parts[0]);
  reply_with_attachment(visit.call, visit.services.store.path_of(file), file["name"]);
}

void list_columns(const RouteContext& visit) {
  const Json file = visit.services.store.file(visit.parts[0]);
  const std::string path = visit.services.store.path_of(file);
  try {
    visit.call.reply(200, visit.ask(Pool::Lane::quick, {{{"do", "columns"}, {"path", path}}}).head.at("columns"));
  } catch (const InputError& error) {
    throw InputError(in_clients_names(error.what(), {{path, file["name"]}}));
  }
}

void remove_file(const RouteContext& visit) {
  visit.services.store.remove_file(visit.parts[0]);
  visit.call.reply(204);
}

}  // namespace

std::vector<Route> file_routes() {
  return {{"POST", "/api/files", upload},
          {"GET", "/api/files", list},
          {"GET", "/api/files/{id}", download},
          {"GET", "/api/files/{id}/columns", list_columns},
          {"DELETE", "/api/files/{id}", remove_file}};
}

}  // namespace weft::server
