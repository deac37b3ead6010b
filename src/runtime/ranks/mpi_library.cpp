#include "runtime/ranks/mpi_library.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <sstream>
#include <vector>

#include "base/environment.hpp"
#include "base/errors.hpp"
#include "base/library.hpp"

namespace weft::runtime {
namespace {

// What is set for each process by Open MPI; by the Hydra of MPICH and Intel MPI (in its two modes) or Slurm's PMI-2,
// and Cray's PALS; and by Slurm's PMIx, which as a rule serves Open MPI.
constexpr std::array launcher_marks{"OMPI_COMM_WORLD_SIZE", "PMI_RANK", "PMI_ID", "PALS_RANKID", "PMIX_RANK"};
// The module finds MPI's functions in the global scope, and so do Open MPI's own plugins.
constexpr int mpi_load_flags = RTLD_LAZY | RTLD_GLOBAL;

const char* const* find_launcher_mark() {
  return std::ranges::find_if(launcher_marks, [](const char* name) { return environment(name).has_value(); });
}

// With those of the launcher's family first.
std::vector<std::string> mpi_file_names() {
  std::vector<std::string> names{"libmpi.so.12", "libmpich.so.12", "libmpi_cray.so.12"};
  const std::string_view mark = *find_launcher_mark();
  names.insert(mark.starts_with("OMPI") || mark.starts_with("PMIX") ? names.begin() : names.end(), "libmpi.so.40");
  return names;
}

// A conda environment has its MPI on the PATH, but not on the loader's.
std::filesystem::path folder_of_mpi_libraries() {
  std::istringstream path(environment("PATH").value_or(""));
  for (std::string folder; std::getline(path, folder, ':');) {
    std::error_code absent;
    const std::filesystem::path launcher = std::filesystem::canonical(folder + "/mpiexec", absent);
    if (!absent) return launcher.parent_path().parent_path() / "lib";
  }
  return {};
}

void* open_mpi_library() {
  if (const std::optional<std::string> chosen = environment("WEFT_MPI_LIBRARY")) {
    void* const library = dlopen(chosen->c_str(), mpi_load_flags);
    if (library == nullptr) fail("WEFT_MPI_LIBRARY names no library that can be loaded: {}", dlerror());
    return library;
  }
  const std::vector<std::string> names = mpi_file_names();
  for (const std::string& name : names) {
    if (void* const loaded = dlopen(name.c_str(), mpi_load_flags | RTLD_NOLOAD)) return loaded;
  }
  const std::filesystem::path folder = folder_of_mpi_libraries();
  for (const std::string& name : names) {
    for (const std::string& file : {(folder / name).string(), name}) {
      if (void* const library = dlopen(file.c_str(), mpi_load_flags)) return library;
    }
  }
  fail("a cluster needs MPI, but none of {} can be loaded; name its library in WEFT_MPI_LIBRARY",
       fmt::join(names, ", "));
}

}  // namespace

bool has_launcher() { return find_launcher_mark() != launcher_marks.end(); }

decltype(&weft_open_transport) load_mpi() {
  const bool is_open_mpi = dlsym(open_mpi_library(), "ompi_mpi_comm_world") != nullptr;
  void* const module =
      dlopen((module_folder() / (is_open_mpi ? "openmpi.so" : "mpich.so")).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (module == nullptr)
    fail("this Weft was not built for {}, or the library is not MPI: {}", is_open_mpi ? "Open MPI" : "MPICH",
         dlerror());
  return reinterpret_cast<decltype(&weft_open_transport)>(dlsym(module, "weft_open_transport"));
}

}  // namespace weft::runtime
