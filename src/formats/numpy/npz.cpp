#include "formats/numpy/npz.hpp"

#include <fmt/format.h>
#include <zip.h>

#include <algorithm>
#include <deque>
#include <memory>
#include <set>

#include "base/text.hpp"
#include "formats/input_file.hpp"
#include "formats/limits.hpp"
#include "formats/numpy/npy.hpp"
#include "formats/numpy/npy_header.hpp"

namespace weft::formats {
namespace {

namespace fs = std::filesystem;

using Zip = std::unique_ptr<zip_t, void (*)(zip_t*)>;
using ZipSource = std::unique_ptr<zip_source_t, void (*)(zip_source_t*)>;

constexpr std::string_view suffix = ".npy";
constexpr std::size_t max_deflated_bytes = std::size_t{16} << 20;  // Larger arrays are left uncompressed, for speed.
constexpr zip_uint32_t best_level = 9;
constexpr zip_uint16_t fixed_time = 12 << 11;  // Noon on 1 January 1980, in MS-DOS's form.
constexpr zip_uint16_t fixed_date = (1 << 5) | 1;

struct Entry {
  std::string name;  // Of the array.
  zip_uint64_t index = 0;
  std::uint64_t size = 0;
};

// One file in an archive. libzip checks its CRC on reaching its end.
class Member : public ByteSource {
 public:
  Member(const fs::path& archive, zip_t* zip, const Entry& entry)
      : ByteSource(fmt::format("{}, array '{}'", archive.string(), excerpt(entry.name)), entry.size),
        file_(zip_fopen_index(zip, entry.index, 0), zip_fclose) {
    if (!file_) refuse_file(path(), "it cannot be unpacked ({})", zip_strerror(zip));
  }

  void expect_end() {
    std::byte spare{};
    if (unpack({&spare, 1}) != 0) refuse_file(path(), "the zip data are damaged (longer than stated)");
  }

 private:
  void fetch(std::span<std::byte> bytes) override {
    constexpr std::size_t step = std::size_t{1} << 30;  // zlib counts in 32 bits.
    while (!bytes.empty()) {
      const std::size_t count = unpack(bytes.first(std::min(step, bytes.size())));
      if (count == 0) refuse_file(path(), "the zip data are damaged (shorter than stated)");
      bytes = bytes.subspan(count);
    }
  }

  std::size_t unpack(std::span<std::byte> bytes) {
    const zip_int64_t count = zip_fread(file_.get(), bytes.data(), bytes.size());
    if (count < 0) refuse_file(path(), "the zip data are damaged ({})", zip_file_strerror(file_.get()));
    return static_cast<std::size_t>(count);
  }

  std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file_;
};

class ArchiveReader {
 public:
  explicit ArchiveReader(const fs::path& path)
      : path_(path), unclaimed_(InputFile(path).remaining()), zip_(open(path)) {
    const zip_int64_t count = zip_get_num_entries(zip_.get(), 0);
    if (count > max_archive_arrays) refuse_file(path, "{} arrays are over the limit of {}", count, max_archive_arrays);
    for (zip_int64_t index = 0; index < count; ++index) list(static_cast<zip_uint64_t>(index));
    if (entries_.empty()) refuse_file(path, "the archive holds no arrays");
  }

  const std::vector<Entry>& entries() const { return entries_; }

  Buffer read(const Entry& entry, MemoryLimit memory) const {
    Member member(path_, zip_.get(), entry);
    Buffer array = read_npy_from(member, memory);
    member.expect_end();
    return array;
  }

 private:
  static Zip open(const fs::path& path) {
    int code = 0;
    Zip zip(zip_open(path.c_str(), ZIP_RDONLY, &code), zip_discard);
    if (zip) return zip;
    if (code == ZIP_ER_NOZIP) refuse_file(path, "not an npz file, or one that is cut short: it has no zip directory");
    zip_error_t error;
    zip_error_init_with_code(&error, code);
    const std::string cause = zip_error_strerror(&error);
    zip_error_fini(&error);
    refuse_file(path, "the zip data are damaged ({})", cause);
  }

  void list(zip_uint64_t index) {
    zip_stat_t stat;
    if (zip_stat_index(zip_.get(), index, 0, &stat) != 0) {
      refuse_file(path_, "the zip data are damaged ({})", zip_strerror(zip_.get()));
    }
    std::string_view name = stat.name;
    if (name.ends_with('/') || name.starts_with("__MACOSX/")) return;  // Entries that desktop zip tools add.
    if (!name.ends_with(suffix)) refuse_file(path_, "'{}' in the archive is not an npy file; remove it", excerpt(name));
    name.remove_suffix(suffix.size());
    if (!names_.emplace(name).second) refuse_file(path_, "two arrays are named '{}'", excerpt(name));
    check_claims(stat, name);
    entries_.push_back({.name = std::string(name), .index = index, .size = stat.size});
  }

  // Checks the directory's sizes against the file's size before anything is unpacked. This also stops zip bombs made of
  // overlapping members.
  void check_claims(const zip_stat_t& stat, std::string_view name) {
    const bool stored = stat.comp_method == ZIP_CM_STORE;
    if (stat.encryption_method != ZIP_EM_NONE || (!stored && stat.comp_method != ZIP_CM_DEFLATE)) {
      refuse_file(path_, "the array '{}' is encrypted, or compressed with other than deflate; save it with numpy.savez",
                  excerpt(name));
    }
    if (stat.comp_size > unclaimed_ || stat.size / (stored ? 1 : max_deflate_ratio) > stat.comp_size) {
      refuse_file(path_, "the array '{}' claims {}, more than the file can hold", excerpt(name),
                  format_bytes(stat.size));
    }
    unclaimed_ -= stat.comp_size;
    inflated_ += stored ? 0 : stat.size;
    if (inflated_ > max_archive_bytes) {
      refuse_file(path_, "the compressed arrays unpack to over the limit of {}; save them with numpy.savez",
                  format_bytes(max_archive_bytes));
    }
  }

  const fs::path& path_;
  std::uint64_t unclaimed_;
  std::uint64_t inflated_ = 0;
  Zip zip_;
  std::set<std::string> names_;
  std::vector<Entry> entries_;
};

// libzip seeks back to fill in its headers, which a pipe cannot do, so the archive is made in memory.
class ArchiveWriter {
 public:
  explicit ArchiveWriter(AtomicFile& file)
      : file_(file), bytes_(zip_source_buffer_create(nullptr, 0, 0, nullptr), zip_source_free) {
    if (bytes_) zip_.reset(zip_open_from_source(bytes_.get(), ZIP_TRUNCATE, nullptr));
    expect(zip_ != nullptr);
    zip_source_keep(bytes_.get());  // The archive took the first reference.
  }

  /// The array must last until `finish`.
  void add(const std::string& name, const Buffer& array) {
    const std::string& header = headers_.emplace_back(format_npy_header(file_.path(), array.dtype(), array.extents()));
    const std::array pieces{fragment(header.data(), header.size()), fragment(array.data(), array.byte_size())};
    zip_source_t* const source = zip_source_buffer_fragment(zip_.get(), pieces.data(), array.size() > 0 ? 2 : 1, 0);
    expect(source != nullptr);
    const zip_int64_t added = zip_file_add(zip_.get(), (name + std::string(suffix)).c_str(), source, ZIP_FL_ENC_GUESS);
    if (added < 0) zip_source_free(source);
    expect(added >= 0);
    const auto index = static_cast<zip_uint64_t>(added);
    const bool small = array.byte_size() <= max_deflated_bytes;
    expect(zip_set_file_compression(zip_.get(), index, small ? ZIP_CM_DEFLATE : ZIP_CM_STORE, best_level) == 0);
    expect(zip_file_set_dostime(zip_.get(), index, fixed_time, fixed_date, 0) == 0);
  }

  void finish() {
    zip_t* const zip = zip_.release();
    if (zip_close(zip) != 0) zip_.reset(zip);
    expect(zip_ == nullptr && zip_source_open(bytes_.get()) == 0);
    std::vector<std::byte> block(std::size_t{1} << 20);
    while (const zip_int64_t count = zip_source_read(bytes_.get(), block.data(), block.size())) {
      expect(count > 0);
      file_.write(std::span(block).first(static_cast<std::size_t>(count)));
    }
  }

 private:
  static zip_buffer_fragment_t fragment(const void* data, std::size_t size) {
    return {.data = static_cast<zip_uint8_t*>(const_cast<void*>(data)), .length = size};
  }

  void expect(bool succeeded) const {
    if (!succeeded)
      fail("cannot write {}: {}", file_.path().string(), zip_ ? zip_strerror(zip_.get()) : "out of memory");
  }

  AtomicFile& file_;
  std::deque<std::string> headers_;
  ZipSource bytes_;
  Zip zip_{nullptr, zip_discard};
};

}  // namespace

NamedArrays read_archive(const fs::path& path, MemoryLimit memory) {
  const ArchiveReader archive(path);
  NamedArrays arrays;
  for (const Entry& entry : archive.entries())
    memory.held += arrays.emplace_back(entry.name, archive.read(entry, memory)).second.byte_size();
  return arrays;
}

Contents read_npz(const fs::path& path, const ReadOptions& options) {
  const ArchiveReader archive(path);
  const std::vector<Entry>& entries = archive.entries();
  if (entries.size() > 1) {
    refuse_file(path, "the archive holds {} arrays ('{}', '{}'{}) where one is wanted; save that one as .npy",
                entries.size(), excerpt(entries[0].name), excerpt(entries[1].name), entries.size() > 2 ? ", ..." : "");
  }
  return {archive.read(entries.front(), options.memory)};
}

void write_archive(AtomicFile& file, const NamedArrays& arrays) {
  if (arrays.empty()) refuse_file(file.path(), "there are no arrays to write");
  ArchiveWriter archive(file);
  for (const auto& [name, array] : arrays) archive.add(name, array);
  archive.finish();
}

void write_npz(AtomicFile& file, const Buffer& array, const Annotations& /*annotations*/) {
  write_archive(file, {{"arr_0", array}});
}

}  // namespace weft::formats
