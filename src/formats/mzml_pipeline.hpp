// Working on an mzML file's records in parallel, with their order kept.
#pragma once

#include <functional>

#include "formats/mzml_parser.hpp"

namespace weft::formats {

/// What remains to be done for a record once those before it are done. It may be empty, and may refer to the record.
using Sequel = std::function<void()>;

/// Calls `work` on each remaining record from up to `threads` threads, and runs the sequels one at a time in the
/// file's order. With one thread, that is the caller's. Only a bounded number of records is held at once.
///
/// Of several errors, the one that comes first in the file is thrown, whatever the threads.
void process_records(MzmlParser& parser, int threads, const std::function<Sequel(const Record&)>& work);

}  // namespace weft::formats
