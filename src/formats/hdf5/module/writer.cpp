#include <algorithm>
#include <vector>

#include "formats/hdf5/module/library.hpp"
#include "formats/input_file.hpp"
#include "formats/paths.hpp"

namespace weft::formats::hdf5 {
namespace {

constexpr hsize_t written_chunk_bytes = 1 << 18;
constexpr const char* default_dataset = "/data";

// As many of the last axes as fit are whole, so that a chunk is a stretch of the row-major order.
std::vector<hsize_t> chunk_for(const std::vector<hsize_t>& shape, std::size_t element_bytes) {
  std::vector<hsize_t> chunk(shape.size());
  hsize_t room = written_chunk_bytes / element_bytes;
  for (std::size_t axis = shape.size(); axis-- > 0; room /= chunk[axis]) {
    // Equal pieces leave the least of the last one empty.
    const hsize_t extent = std::max<hsize_t>(shape[axis], 1);
    const hsize_t pieces = (extent + room - 1) / room;
    chunk[axis] = (extent + pieces - 1) / pieces;
  }
  return chunk;
}

class DatasetWriter final : public RowWriter {
 public:
  DatasetWriter(AtomicFile& file, Forecast forecast)
      : path_(file.path()),
        name_(dataset_of(path_).empty() ? default_dataset : dataset_of(path_)),
        forecast_(forecast) {
    const std::filesystem::path temporary = file.leave_open(0);
    const bool is_new = std::filesystem::is_empty(temporary);
    file_ = Id(is_new ? H5Fcreate(temporary.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT)
                      : H5Fopen(temporary.c_str(), H5F_ACC_RDWR, H5P_DEFAULT));
    if (!file_ && !is_new) refuse_file(path_, "the file is there, but is not a whole HDF5 file ({})", last_error());
    expect(static_cast<bool>(file_));
    remove_old_dataset();
  }

  void append(const Buffer& rows) override {
    const Lock lock;
    const std::vector<hsize_t> count(rows.extents().begin(), rows.extents().end());
    const Id type = type_for(rows.dtype());
    const Id box(H5Screate_simple(rows.rank(), count.data(), nullptr));
    std::vector<hsize_t> start(count.size());
    if (dataset_) {
      start[0] = std::exchange(shape_[0], shape_[0] + count[0]);
      expect(H5Dset_extent(*dataset_, shape_.data()) >= 0);
    } else {
      shape_ = count;
      create(*type, rows);
    }
    if (rows.size() == 0) return;
    const Id selection(H5Dget_space(*dataset_));
    if (!count.empty()) H5Sselect_hyperslab(*selection, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr);
    expect(H5Dwrite(*dataset_, *type, *box, *selection, H5P_DEFAULT, rows.data()) >= 0);
  }

  void finish() override {
    const Lock lock;
    expect(H5Dclose(dataset_.release()) >= 0 && H5Fflush(*file_, H5F_SCOPE_LOCAL) >= 0 &&
           H5Fclose(file_.release()) >= 0);
  }

 private:
  void expect(bool has_worked) const {
    if (!has_worked) fail("cannot write {}: {}", path_.string(), last_error());
  }

  // A link may lead out of the file, where a change would not wait for the commit.
  void remove_old_dataset() const {
    std::filesystem::path place;
    for (const std::filesystem::path& step : std::filesystem::path(name_)) {
      H5L_info_t link{};
      place /= step;
      if (place != "/" && H5Lget_info(*file_, place.c_str(), &link, H5P_DEFAULT) < 0) return;
      if (link.type != H5L_TYPE_HARD && place != name_)
        refuse_file(path_, "{} is a link; name what it leads to", place.string());
      if (place != name_ && H5Iget_type(*Id(H5Oopen(*file_, place.c_str(), H5P_DEFAULT))) == H5I_DATASET)
        refuse_file(path_, "{} is a dataset, and not a group", place.string());
    }
    if (H5Iget_type(*Id(H5Oopen(*file_, name_.c_str(), H5P_DEFAULT))) == H5I_GROUP)
      refuse_file(path_, "that is a group, which a dataset would replace; name a dataset in it");
    expect(H5Ldelete(*file_, name_.c_str(), H5P_DEFAULT) >= 0);
  }

  void create(hid_t type, const Buffer& rows) {
    std::vector<hsize_t> most = shape_;
    const Id creation(H5Pcreate(H5P_DATASET_CREATE));
    H5Pset_obj_track_times(*creation, false);
    if (!forecast_.comes_whole && !shape_.empty()) {
      const std::vector<hsize_t> chunk = chunk_for(expected_shape(rows), size_of(rows.dtype()));
      H5Pset_chunk(*creation, rows.rank(), chunk.data());
      most[0] = H5S_UNLIMITED;
    }
    const Id links(H5Pcreate(H5P_LINK_CREATE));
    H5Pset_create_intermediate_group(*links, 1);
    H5Pset_char_encoding(*links, H5T_CSET_UTF8);
    const Id space(H5Screate_simple(rows.rank(), shape_.data(), most.data()));
    dataset_ = Id(H5Dcreate2(*file_, name_.c_str(), type, *space, *links, *creation, H5P_DEFAULT));
    if (!dataset_) refuse_file(path_, "no dataset can have that name there ({})", last_error());
  }

  std::vector<hsize_t> expected_shape(const Buffer& rows) const {
    std::vector<hsize_t> shape = shape_;
    const bool is_foreseen = forecast_.bytes && rows.size() > 0;
    shape[0] =
        is_foreseen ? static_cast<hsize_t>(*forecast_.bytes) / (rows.byte_size() / shape[0]) : written_chunk_bytes;
    return shape;
  }

  std::filesystem::path path_;
  std::string name_;
  Forecast forecast_;
  Id file_;
  Id dataset_;
  std::vector<hsize_t> shape_;  // Of the rows so far.
};

}  // namespace

std::unique_ptr<RowWriter> create_dataset(AtomicFile& file, Forecast forecast) {
  const Lock lock;
  return std::make_unique<DatasetWriter>(file, forecast);
}

void expect_replaceable(const std::filesystem::path& file) {
  const Lock lock;
  if (H5Fis_hdf5(file.c_str()) <= 0) return;
  const Id old(H5Fopen(file.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
  if (!old) refuse_file(file, "the file is there, but is damaged or open for writing elsewhere ({})", last_error());
  H5G_info_t root{};
  H5Gget_info(*old, &root);
  const bool has_data = H5Iget_type(*Id(H5Oopen(*old, default_dataset, H5P_DEFAULT))) == H5I_DATASET;
  const bool has_attributes =
      static_cast<bool>(Id(H5Aopen_by_idx(*old, "/", H5_INDEX_NAME, H5_ITER_INC, 0, H5P_DEFAULT, H5P_DEFAULT)));
  if (root.nlinks > (has_data ? 1U : 0U) || has_attributes) {
    refuse("the output would replace all that {0} holds; name a dataset, as in {0}:/result, or remove the file",
           file.string());
  }
}

}  // namespace weft::formats::hdf5
