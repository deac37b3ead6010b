#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <vector>

#include "base/text.hpp"
#include "formats/elements.hpp"
#include "formats/hdf5/module/library.hpp"
#include "formats/input_file.hpp"
#include "formats/limits.hpp"
#include "formats/paths.hpp"

namespace weft::formats::hdf5 {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_listed = 8;
constexpr std::uint64_t most_cache_bytes = std::uint64_t{1} << 30;
constexpr std::size_t cache_slots = 65'521;  // A prime, as libhdf5 asks.

// The first few datasets under a group, by their paths from it. A link to another file counts as one.
std::vector<std::string> datasets_in(hid_t group) {
  std::vector<std::string> names;
  const auto visit = [](hid_t root, const char* name, const H5L_info_t* link, void* list) {
    auto& found = *static_cast<std::vector<std::string>*>(list);
    if (link->type == H5L_TYPE_EXTERNAL ||
        (link->type == H5L_TYPE_HARD && H5Iget_type(*Id(H5Oopen(root, name, H5P_DEFAULT))) == H5I_DATASET))
      found.emplace_back(name);
    return found.size() > most_listed ? 1 : 0;
  };
  H5Lvisit(group, H5_INDEX_NAME, H5_ITER_INC, visit, &names);
  return names;
}

std::string list_of(std::vector<std::string> names, const fs::path& group) {
  for (std::string& name : names) name = excerpt((group / name).string());
  if (names.size() > most_listed) names.back() = "...";
  return names.empty() ? "none" : fmt::to_string(fmt::join(names, ", "));
}

// For a query that tells a name's length when it is given no room.
template <class Query>
std::string text_from(const Query& query) {
  std::string text(std::max<ssize_t>(query(nullptr, 0), 0), '\0');
  query(text.data(), text.size() + 1);
  return text;
}

// Whether a source of that shape has all that a virtual dataset's mapping takes from it. One without limit takes what
// there is.
bool holds_mapping(hid_t shape, hid_t creation, std::size_t mapping) {
  const Id taken(H5Pget_virtual_srcspace(creation, mapping));
  if (H5Sget_select_type(*taken) == H5S_SEL_ALL)
    return H5Sget_simple_extent_npoints(shape) >= H5Sget_select_npoints(*Id(H5Pget_virtual_vspace(creation, mapping)));
  std::array<hsize_t, H5S_MAX_RANK> extents{};
  std::array<hsize_t, H5S_MAX_RANK> first{};
  std::array<hsize_t, H5S_MAX_RANK> last{};
  const int rank = H5Sget_simple_extent_dims(shape, extents.data(), nullptr);
  if (H5Sget_select_bounds(*taken, first.data(), last.data()) < 0) return true;  // It takes nothing.
  return std::equal(last.begin(), last.begin() + rank, extents.begin(),
                    [](hsize_t position, hsize_t extent) { return position < extent || position == H5S_UNLIMITED; });
}

class DatasetReader {
 public:
  DatasetReader(fs::path path, MemoryLimit memory) : path_(std::move(path)) {
    const InputFile is_readable(file_of(path_));
    file_ = Id(H5Fopen(file_of(path_).c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
    if (!file_) refuse_opening(last_error());
    const std::string name = find_dataset(dataset_of(path_).empty() ? "/" : dataset_of(path_));
    dataset_ = Id(H5Dopen2(*file_, name.c_str(), H5P_DEFAULT));
    read_type_and_shape();
    const Id creation(H5Dget_create_plist(*dataset_));
    expect_filters(*creation);
    if (H5Pget_external_count(*creation) > 0)
      refuse_file(path_, "its elements are in raw files outside it; copy them in, or read those with --layout");
    const bool is_virtual = H5Pget_layout(*creation) == H5D_VIRTUAL;
    const std::uint64_t stored = fs::file_size(own_file()) + (is_virtual ? bytes_of_sources(*creation) : 0);
    expect_credible_size(path_, type_, extents_, stored);
    if (H5Pget_layout(*creation) == H5D_CHUNKED) reopen_with_cache(name, *creation, memory);
  }

  DType type() const { return type_; }
  const Extents& extents() const { return extents_; }

  std::vector<std::string> warnings() const {
    if (H5Aexists(*dataset_, "scale_factor") <= 0 && H5Aexists(*dataset_, "add_offset") <= 0) return {};
    return {path_.string() + ": the values are as stored, without the dataset's scale_factor and add_offset"};
  }

  // A range of the row-major order is a few boxes: rest of a row, rest of a plane, whole planes, and down again.
  void read(std::uint64_t offset, std::span<std::byte> to) const {
    const Lock lock;
    // Where nothing was written and there is no fill value, libhdf5 leaves the memory as it is.
    if (H5Dget_offset(*dataset_) == HADDR_UNDEF) std::ranges::fill(to, std::byte{0});
    const std::size_t size = size_of(type_);
    for (hsize_t first = offset / size, left = to.size() / size, done = 0; left > 0;) {
      std::vector<hsize_t> start(extents_.size());
      std::vector<hsize_t> count(extents_.size(), 1);
      hsize_t elements = 1;
      bool is_whole = true;
      for (hsize_t axis = extents_.size(), rest = first + done; axis-- > 0; rest /= extents_[axis]) {
        const hsize_t extent = extents_[axis];
        start[axis] = rest % extent;
        if (!is_whole) continue;
        count[axis] = std::min(extent - start[axis], left / elements);
        elements *= count[axis];
        is_whole = count[axis] == extent;
      }
      read_box(start, count, to.data() + done * size);
      done += elements;
      left -= elements;
    }
    if (type_ == DType::boolean) normalise_booleans(to);
  }

 private:
  [[noreturn]] void refuse_opening(const std::string& cause) const {
    const fs::path file = file_of(path_);
    if (cause.starts_with("truncated file")) refuse_file(file, "the file is cut short");
    if (cause.starts_with("file signature not found")) refuse_file(file, "it is not an HDF5 file");
    refuse_file(file, "it is cut short or damaged, or another program is writing it ({})", excerpt(cause));
  }

  std::string find_dataset(const std::string& name) const {
    const Id object(H5Oopen(*file_, name.c_str(), H5P_DEFAULT));
    if (!object) {
      const std::string cause = last_error();
      refuse_file(file_of(path_), "cannot open {} in it ({}); its datasets: {}", excerpt(name), excerpt(cause),
                  list_of(datasets_in(*file_), "/"));
    }
    if (H5Iget_type(*object) == H5I_DATASET) return name;
    const std::vector<std::string> names = datasets_in(*object);
    if (names.empty()) refuse_file(path_, "it holds no dataset");
    if (names.size() > 1) {
      refuse_file(path_, "it holds several datasets ({}); name one, as in {}:{}", list_of(names, name),
                  file_of(path_).string(), excerpt((fs::path(name) / names[0]).string()));
    }
    return find_dataset(fs::path(name) / names[0]);
  }

  // An external link may have led to another file.
  fs::path own_file() const { return text_from(std::bind_front(H5Fget_name, *dataset_)); }

  void read_type_and_shape() {
    if (!dataset_) refuse_file(path_, "the dataset is damaged ({})", excerpt(last_error()));
    const std::optional<DType> type = dtype_of(*Id(H5Dget_type(*dataset_)));
    if (!type)
      refuse_file(path_, "the dataset holds text, records, arrays, bit fields or long doubles, and not plain numbers");
    type_ = *type;
    const Id space(H5Dget_space(*dataset_));
    if (H5Sget_simple_extent_type(*space) == H5S_NULL) refuse_file(path_, "the dataset has no shape and no elements");
    std::array<hsize_t, H5S_MAX_RANK> dimensions{};
    const int rank = H5Sget_simple_extent_dims(*space, dimensions.data(), nullptr);
    for (const hsize_t extent : std::span(dimensions).first(std::max(rank, 0)))
      extents_.push_back(static_cast<std::int64_t>(std::min<hsize_t>(extent, INT64_MAX)));
  }

  void expect_filters(hid_t creation) const {
    for (int k = 0; k < H5Pget_nfilters(creation); ++k) {
      std::array<char, 32> name{};
      const H5Z_filter_t filter =
          H5Pget_filter2(creation, k, nullptr, nullptr, nullptr, name.size(), name.data(), nullptr);
      if (H5Zfilter_avail(filter) <= 0) {
        refuse_file(
            path_,
            "the dataset needs the filter {} '{}'; name its plugin's folder in HDF5_PLUGIN_PATH, or save it with gzip",
            filter, excerpt(name.data()));
      }
    }
  }

  // libhdf5 gives the fill value, and no error, for a source that is missing or short. So each is opened here.
  std::uint64_t bytes_of_sources(hid_t creation) const {
    std::size_t count = 0;
    H5Pget_virtual_count(creation, &count);
    std::uint64_t bytes = 0;
    for (std::size_t k = 0; k < count; ++k) {
      const std::string file = text_from(std::bind_front(H5Pget_virtual_filename, creation, k));
      const std::string name = text_from(std::bind_front(H5Pget_virtual_dsetname, creation, k));
      const fs::path beside = file == "." ? own_file() : own_file().parent_path() / file;
      const Id source(H5Fopen(beside.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
      const Id dataset(H5Dopen2(*source, name.c_str(), H5P_DEFAULT));
      if (!dataset || !holds_mapping(*Id(H5Dget_space(*dataset)), creation, k)) {
        refuse_file(path_, "the dataset is virtual, and its source {}:{} {}", beside.string(), excerpt(name),
                    dataset ? "lacks some of the elements" : "cannot be read");
      }
      bytes += fs::file_size(beside);
    }
    return bytes;
  }

  // Reading in row-major order comes back to each chunk until it has passed the chunk's rows of the first axis. So the
  // cache should hold one such layer of chunks, or each is decoded many times.
  void reopen_with_cache(const std::string& name, hid_t creation, MemoryLimit memory) {
    std::vector<hsize_t> chunk(extents_.size());
    H5Pget_chunk(creation, static_cast<int>(chunk.size()), chunk.data());
    auto chunk_bytes = static_cast<double>(size_of(type_));
    double layer = 1;
    for (std::size_t axis = 0; axis < chunk.size(); ++axis) {
      chunk_bytes *= static_cast<double>(chunk[axis]);
      if (axis > 0) layer *= std::ceil(static_cast<double>(extents_[axis]) / static_cast<double>(chunk[axis]));
    }
    if (chunk_bytes > max_block_bytes)
      refuse_file(path_, "its chunks are over the limit of {}; save it with smaller ones",
                  format_bytes(max_block_bytes));
    const auto most = static_cast<double>(memory.limit > 0 ? memory.limit / 4 : most_cache_bytes);
    const Id access(H5Pcreate(H5P_DATASET_ACCESS));
    const auto cache_bytes = static_cast<std::size_t>(std::max(chunk_bytes, std::min(2 * layer * chunk_bytes, most)));
    H5Pset_chunk_cache(*access, cache_slots, cache_bytes, 1.0);
    dataset_ = Id();  // An open dataset keeps its cache.
    dataset_ = Id(H5Dopen2(*file_, name.c_str(), *access));
  }

  void read_box(const std::vector<hsize_t>& start, const std::vector<hsize_t>& count, std::byte* to) const {
    const Id selection(H5Dget_space(*dataset_));
    if (!count.empty()) H5Sselect_hyperslab(*selection, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr);
    const Id box(H5Screate_simple(static_cast<int>(count.size()), count.data(), nullptr));
    const Id type = type_for(type_);
    if (H5Dread(*dataset_, *type, *box, *selection, H5P_DEFAULT, to) < 0)
      refuse_file(path_, "the dataset is damaged ({})", excerpt(last_error()));
  }

  fs::path path_;
  Id file_;
  Id dataset_;
  DType type_ = DType::float32;
  Extents extents_;
};

}  // namespace

OpenArray open_dataset(const fs::path& path, const ReadOptions& options) {
  const Lock lock;
  const auto reader = std::make_shared<const DatasetReader>(path, options.memory);
  return {.source = {reader->type(), reader->extents(), std::bind_front(&DatasetReader::read, reader)},
          .warnings = reader->warnings()};
}

}  // namespace weft::formats::hdf5
