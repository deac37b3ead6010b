// NumPy's file of one array.
#pragma once

#include "formats/formats.hpp"
#include "formats/input_file.hpp"
#include "formats/numpy/npy_header.hpp"

namespace weft::formats {

/// Gives a row-major array in the host's byte order, whatever the file's. float16 is widened to float32.
Contents read_npy(const std::filesystem::path& path, const ReadOptions& options);
/// The same for all that remains of a source.
Buffer read_npy_from(ByteSource& file, MemoryLimit memory);

/// Refuses a source whose remaining bytes are not those of the header's array.
void check_npy_size(const ByteSource& file, const NpyHeader& header);

/// Writes the bytes that `numpy.save` would.
void write_npy(AtomicFile& file, const Buffer& array, const Annotations& annotations);

}  // namespace weft::formats
