#include "services/module/link.hpp"

#include "base/environment.hpp"
#include "base/errors.hpp"

namespace weft::modules {

Link Link::open() {
  const std::optional<std::string> version = environment(version_variable);
  if (!version) refuse("this is a module of a cluster application; start that with 'weft cluster APP.xml'");
  if (version != protocol_version) refuse("this module uses another version of Weft than the command; link it again");
  return {workers::Channel::inherited(), SharedArrays(workers::inherited_descriptor(arrays_variable))};
}

Letter Link::receive() {
  const std::optional<Packet> packet = channel.receive();
  if (!packet) fail("the application has ended");
  return unpack<Letter>(*packet);
}

}  // namespace weft::modules
