#include "services/server/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <algorithm>

namespace weft::server {

void log(std::string message) {
  std::ranges::replace_if(message, [](unsigned char letter) { return letter < ' '; }, ' ');
  spdlog::logger("weft", std::make_shared<spdlog::sinks::stderr_sink_mt>()).info("{}", message);
}

}  // namespace weft::server
