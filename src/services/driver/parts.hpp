// Running a graph output by output.
//
// A program runs once for each spectrum of a file only if it has one signal in and one out. A graph that has more can
// still do so: each output is computed by the nodes that it depends on, as a program of their own.
#pragma once

#include "frontends/catalog/entry.hpp"
#include "services/driver/request.hpp"

namespace weft::driver {

/// Opens the request's program, or its `part`.
catalog::Entry open_entry(const Request& request);

/// The request without the settings, and the words for named inputs, that the part has no use for.
Request narrowed_to(const catalog::Entry& part, Request request);

/// A request for each output's file, if the program must be run in parts; and otherwise none.
std::vector<Request> parts_of(const catalog::Entry& entry, const Request& request);

}  // namespace weft::driver
