#include "formats/hdf5/module/library.hpp"

extern "C" {
#include <lzf.h>
}

#include <string_view>

#include "formats/elements.hpp"
#include "formats/limits.hpp"

namespace weft::formats::hdf5 {
namespace {

constexpr H5Z_filter_t lzf_filter = 32000;

// h5py's own filter. Its third value is the size of a chunk. Returning 0 is failure.
std::size_t decode_lzf(unsigned flags, std::size_t count, const unsigned* values, std::size_t bytes,
                       std::size_t* capacity, void** buffer) {
  if ((flags & H5Z_FLAG_REVERSE) == 0 || count < 3 || values[2] == 0 || values[2] > max_block_bytes) return 0;
  // Fletcher's checksum or the scale-offset filter's header may come with the chunk.
  const unsigned room = values[2] + 64;
  void* decoded = H5allocate_memory(room, false);
  const std::size_t size = decoded != nullptr ? lzf_decompress(*buffer, bytes, decoded, room) : 0;
  if (size > 0) {
    std::swap(*buffer, decoded);
    *capacity = room;
  }
  H5free_memory(decoded);
  return size;
}

std::recursive_mutex& started_library() {
  static std::recursive_mutex mutex;
  static std::once_flag once;
  std::call_once(once, [] {
    H5dont_atexit();  // It would try again, and crash, to close a file that a full disk has kept open.
    const H5Z_class2_t lzf{H5Z_CLASS_T_VERS, lzf_filter, 0, 1, "lzf", nullptr, nullptr, decode_lzf};
    H5E_BEGIN_TRY {
      if (H5Zfilter_avail(lzf_filter) <= 0) H5Zregister(&lzf);
    }
    H5E_END_TRY;
  });
  return mutex;
}

bool has_members(hid_t type, const char* first, const char* second) {
  return H5Tget_nmembers(type) == 2 && H5Tget_member_index(type, first) >= 0 && H5Tget_member_index(type, second) >= 0;
}

hid_t native_type(DType type) {
  switch (type) {
    case DType::int8: return H5T_NATIVE_INT8;
    case DType::int16: return H5T_NATIVE_INT16;
    case DType::int32: return H5T_NATIVE_INT32;
    case DType::int64: return H5T_NATIVE_INT64;
    case DType::uint8: return H5T_NATIVE_UINT8;
    case DType::uint16: return H5T_NATIVE_UINT16;
    case DType::uint32: return H5T_NATIVE_UINT32;
    case DType::uint64: return H5T_NATIVE_UINT64;
    case DType::float32: return H5T_NATIVE_FLOAT;
    default: return H5T_NATIVE_DOUBLE;
  }
}

}  // namespace

Lock::Lock() : guard_(started_library()) {
  H5Eget_auto2(H5E_DEFAULT, &printer_, &printer_data_);
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

Lock::~Lock() { H5Eset_auto2(H5E_DEFAULT, printer_, printer_data_); }

std::string last_error() {
  std::string cause = "unknown cause";
  const auto keep = [](unsigned depth, const H5E_error2_t* error, void* kept) {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(kept) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep, &cause);
  // A system call's failure comes with a dump of its arguments.
  constexpr std::string_view mark = "error message = '";
  const std::size_t at = cause.find(mark);
  return at == cause.npos ? cause
                          : cause.substr(at + mark.size(), cause.find('\'', at + mark.size()) - at - mark.size());
}

Id::~Id() {
  if (id_ < 0) return;
  const Lock lock;
  H5Idec_ref(id_);
}

std::optional<DType> dtype_of(hid_t stored) {
  const std::size_t size = H5Tget_size(stored);
  switch (H5Tget_class(stored)) {
    case H5T_INTEGER: return integer_type(size, H5Tget_sign(stored) != H5T_SGN_NONE);
    case H5T_FLOAT: return size > 8 ? std::nullopt : std::optional(size > 4 ? DType::float64 : DType::float32);
    case H5T_ENUM: return has_members(stored, "FALSE", "TRUE") ? DType::boolean : dtype_of(*Id(H5Tget_super(stored)));
    case H5T_COMPOUND: {
      if (!has_members(stored, "r", "i")) return std::nullopt;
      const std::optional<DType> part = dtype_of(*Id(H5Tget_member_type(stored, 0)));
      if (!part || !is_float(*part) || part != dtype_of(*Id(H5Tget_member_type(stored, 1)))) return std::nullopt;
      return part == DType::float32 ? DType::complex64 : DType::complex128;
    }
    default: return std::nullopt;
  }
}

Id type_for(DType type) {
  if (type == DType::boolean) {
    Id truth(H5Tenum_create(H5T_NATIVE_INT8));
    for (const std::int8_t value : {0, 1}) H5Tenum_insert(*truth, value != 0 ? "TRUE" : "FALSE", &value);
    return truth;
  }
  if (!is_complex(type)) return Id(H5Tcopy(native_type(type)));
  Id pair(H5Tcreate(H5T_COMPOUND, size_of(type)));
  H5Tinsert(*pair, "r", 0, native_type(part_of(type)));
  H5Tinsert(*pair, "i", size_of(part_of(type)), native_type(part_of(type)));
  return pair;
}

}  // namespace weft::formats::hdf5

extern "C" const weft::formats::Hdf5Module* weft_hdf5() {
  static constexpr weft::formats::Hdf5Module module{
      weft::formats::hdf5::open_dataset, weft::formats::hdf5::create_dataset, weft::formats::hdf5::expect_replaceable};
  return &module;
}
