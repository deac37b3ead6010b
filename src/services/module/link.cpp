#include "services/module/link.hpp"

#include <fcntl.h>

#include <sstream>

#include "base/environment.hpp"
#include "base/errors.hpp"

namespace weft::modules {

Link Link::open() {
  std::istringstream words(environment(link_variable).value_or(""));
  int version = 0;
  if (!(words >> version)) refuse("this is a module of a cluster application; start that with 'weft cluster APP.xml'");
  if (version != protocol_version) refuse("this module uses another version of Weft than the command; link it again");
  const auto next = [&] {
    int number = -1;
    words >> number;
    Descriptor own(fcntl(number, F_DUPFD_CLOEXEC, 0));
    if (!own) refuse("this module has not inherited its queues; whatever starts it must leave descriptors open");
    return own;
  };
  return {Queue(next()), Queue(next()), SharedArrays(next()), next()};
}

void Link::report(const std::exception& error) const {
  Failure failure = Failure::of(error);
  failure.message.resize(std::min(failure.message.size(), Message::max_contents - pack(Failure{}).head.size()));
  out.send({failed, 0, pack(failure).head});
}

}  // namespace weft::modules
