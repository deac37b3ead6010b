// Working on an mzML file's records in parallel, with their order kept.
#pragma once

#include <functional>

#include "spectra/mzml/parser.hpp"

namespace weft::spectra {

/// What remains to be done for a record once those before it are done. It may be empty, and may refer to the record.
using Continuation = std::function<void()>;

/// Calls `work` on each remaining record from up to `threads` threads, and runs the continuations one at a time in the
/// file's order. With one thread, all runs on the caller's. Only a bounded number of records is held at once.
///
/// Of several errors, the one that comes first in the file is thrown, whatever the threads.
void process_records(MzmlParser& parser, int threads, const std::function<Continuation(const Record&)>& work);

}  // namespace weft::spectra
