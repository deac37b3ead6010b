// One group's controller in an application with control modules: it runs the rounds and row transfers they request.
#pragma once

#include "services/cluster/configuration.hpp"
#include "services/cluster/network.hpp"
#include "services/cluster/orders.hpp"
#include "weft/job.hpp"

namespace weft::cluster {

/// Every rank calls this; only rank 0 passes `file`. Rank 0 waits for all groups, and returns each one's item count.
std::vector<JobResults::Share> run_application(Network& network, const Start& start, ConfigurationFile* file);

}  // namespace weft::cluster
