// An application whose control modules call for rounds: the controller of one group, at their service.
#pragma once

#include "services/cluster/configuration.hpp"
#include "services/cluster/network.hpp"
#include "services/cluster/orders.hpp"
#include "weft/job.hpp"

namespace weft::cluster {

/// Every rank calls it, and rank 0 gives the file. There it returns when all groups have ended, with their items.
std::vector<JobResults::Share> run_application(Network& network, const Start& start, ConfigurationFile* file);

}  // namespace weft::cluster
