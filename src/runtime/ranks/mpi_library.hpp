// Finding the machine's MPI. Open MPI has one binary interface, and MPICH, Intel MPI, MVAPICH and Cray's share another,
// so Weft has a module for each of the two.
#pragma once

#include "runtime/ranks/transport.hpp"

namespace weft::runtime {

/// Whether mpirun or the like has started this process.
bool has_launcher();

/// Loads an MPI library and the module for its family. It is the first that there is of: the one that WEFT_MPI_LIBRARY
/// names, one that the process has loaded, one of the launcher's family, and one of the other. Throws RunError.
decltype(&weft_open_transport) load_mpi();

}  // namespace weft::runtime
