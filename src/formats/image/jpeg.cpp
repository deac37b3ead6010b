#include "formats/image/jpeg.hpp"

// clang-format off: each of these needs the one before.
#include <cstdio>
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include <algorithm>
#include <csetjmp>
#include <exception>
#include <type_traits>

#include "base/text.hpp"
#include "formats/image/exif.hpp"
#include "formats/image/image.hpp"
#include "formats/input_file.hpp"
#include "formats/limits.hpp"

namespace weft::formats {
namespace {

namespace fs = std::filesystem;

constexpr int quality = 95;
constexpr int exif_marker = JPEG_APP0 + 1;

// Owns libjpeg's state for one file, and turns its errors into exceptions.
//
// An error handler must not return, and an exception must not cross libjpeg's C frames. So whatever can fail goes
// through `call`, to which the handlers jump back.
template <class State>
class Libjpeg {
 public:
  explicit Libjpeg(const fs::path& path) : path_(path) {
    state_.err = jpeg_std_error(&errors_);
    state_.client_data = this;
    errors_.error_exit = [](j_common_ptr state) { std::longjmp(owner(state).exit_, 1); };
    errors_.emit_message = on_message;
  }

  Libjpeg(const Libjpeg&) = delete;
  Libjpeg& operator=(const Libjpeg&) = delete;
  ~Libjpeg() { jpeg_destroy(common()); }

  const State& state() const { return state_; }
  /// Whether bytes that belong to no segment were skipped.
  bool skipped_bytes() const { return skipped_bytes_; }
  /// Whether the file has ended with no end marker. libjpeg then makes one up, and complains if that cuts a scan short.
  bool lacks_end() const { return lacks_end_; }

  /// Runs `steps(&state)`, which must hold no object with a destructor.
  template <class Steps>
  void call(const Steps& steps) {
    if (setjmp(exit_) != 0) throw_error();
    steps(&state_);
  }

  /// Runs `steps`, which may throw, inside a callback.
  template <class Steps>
  static void guard(void* state, const Steps& steps) {
    Libjpeg& self = owner(static_cast<j_common_ptr>(state));
    try {
      steps(self.path_);
    } catch (...) {
      self.held_ = std::current_exception();
    }
    if (self.held_) std::longjmp(self.exit_, 1);
  }

 private:
  static Libjpeg& owner(j_common_ptr state) { return *static_cast<Libjpeg*>(state->client_data); }
  j_common_ptr common() { return reinterpret_cast<j_common_ptr>(&state_); }

  // libjpeg only warns of missing or broken data, and invents the pixels. Few of its warnings are harmless.
  static void on_message(j_common_ptr state, int level) {
    const int code = state->err->msg_code;
    if (level >= 0 || code == JWRN_JFIF_MAJOR || code == JWRN_NOT_SEQUENTIAL) return;
    if (code != JWRN_EXTRANEOUS_DATA && code != JWRN_JPEG_EOF) std::longjmp(owner(state).exit_, 1);
    (code == JWRN_JPEG_EOF ? owner(state).lacks_end_ : owner(state).skipped_bytes_) = true;
  }

  [[noreturn]] void throw_error() {
    if (held_) std::rethrow_exception(held_);
    std::array<char, JMSG_LENGTH_MAX> message{};
    errors_.format_message(common(), message.data());
    if (std::is_same_v<State, jpeg_compress_struct> || errors_.msg_code == JERR_OUT_OF_MEMORY) {
      fail("{}: {}", path_.string(), message.data());
    }
    if (lacks_end_) refuse_file(path_, "the file is cut short");
    refuse_file(path_, "the JPEG data are damaged or of an unsupported kind ({})", message.data());
  }

  const fs::path& path_;
  State state_{};
  jpeg_error_mgr errors_{};
  std::jmp_buf exit_{};
  std::exception_ptr held_;
  bool skipped_bytes_ = false;
  bool lacks_end_ = false;
};

using Decoder = Libjpeg<jpeg_decompress_struct>;
using Encoder = Libjpeg<jpeg_compress_struct>;

void limit_scans(j_common_ptr state) {
  if (reinterpret_cast<j_decompress_ptr>(state)->input_scan_number <= max_jpeg_scans) return;
  Decoder::guard(state, [](const fs::path& path) {
    refuse_file(path, "the image has more than the limit of {} scans", max_jpeg_scans);
  });
}

void check_header(const fs::path& path, const jpeg_decompress_struct& header, std::size_t file_size) {
  const std::uint64_t pixels = std::uint64_t{header.image_width} * header.image_height;
  if (pixels > max_jpeg_pixels) {
    refuse_file(path, "an image of {} x {} pixels is over the limit for JPEG of {} pixels", header.image_width,
                header.image_height, max_jpeg_pixels);
  }
  // Huffman codes spend at least a bit on each block of 8 x 8 pixels.
  if (header.arith_code == FALSE && pixels / DCTSIZE2 / 8 > file_size) {
    refuse_file(path, "the file is cut short: {} bytes cannot hold {} x {} pixels", file_size, header.image_width,
                header.image_height);
  }
  if (header.out_color_space == JCS_UNKNOWN) {
    refuse_file(path, "the image has {} channels that are not grey, colour or CMYK", header.num_components);
  }
}

int orientation_of(const jpeg_decompress_struct& header) {
  for (jpeg_saved_marker_ptr marker = header.marker_list; marker != nullptr; marker = marker->next) {
    if (const auto found = exif_orientation({reinterpret_cast<const char*>(marker->data), marker->data_length})) {
      return *found;
    }
  }
  return 1;
}

// Whether the scans so far cover every channel, and in a progressive file every bit of every coefficient. Always false
// for arithmetic coding, whose decoder reads zeros past the end and so hides a truncation.
bool has_all_scans(const jpeg_decompress_struct& state) {
  for (int k = 0; k < state.num_components; ++k) {
    if (state.comp_info[k].quant_table == nullptr) return false;
    if (state.progressive_mode != FALSE && std::ranges::count(state.coef_bits[k], 0) < DCTSIZE2) return false;
  }
  return state.arith_code == FALSE;
}

Buffer read_pixels(Decoder& decoder, const fs::path& path) {
  Extents extents{decoder.state().image_height, decoder.state().image_width};
  if (decoder.state().num_components > 1) extents.push_back(decoder.state().num_components);
  Buffer image(DType::uint8, extents);
  auto* const pixels = reinterpret_cast<JSAMPLE*>(image.mutable_data());
  const std::int64_t row_bytes = extents[1] * channels_of(image);
  decoder.call([&](j_decompress_ptr state) {
    jpeg_start_decompress(state);
    while (state->output_scanline < state->output_height) {
      JSAMPROW row = pixels + state->output_scanline * row_bytes;
      jpeg_read_scanlines(state, &row, 1);
    }
  });
  const bool is_whole = has_all_scans(decoder.state());
  decoder.call(jpeg_finish_decompress);
  if (decoder.lacks_end() && !is_whole) refuse_file(path, "the file is cut short");
  return image;
}

// By Adobe's convention, which all writers follow, 255 is no ink.
Buffer cmyk_to_rgb(const Buffer& cmyk) {
  Buffer rgb(DType::uint8, {cmyk.extents()[0], cmyk.extents()[1], 3});
  const auto inks = cmyk.values<std::uint8_t>();
  const auto lights = rgb.mutable_values<std::uint8_t>();
  for (std::size_t pixel = 0; pixel < lights.size() / 3; ++pixel) {
    for (std::size_t k = 0; k < 3; ++k) {
      lights[3 * pixel + k] = static_cast<std::uint8_t>((inks[4 * pixel + k] * inks[4 * pixel + 3] + 127) / 255);
    }
  }
  return rgb;
}

// Passes libjpeg's output on to a file.
class Destination : public jpeg_destination_mgr {
 public:
  explicit Destination(AtomicFile& file) : jpeg_destination_mgr{}, file_(file) {
    init_destination = [](j_compress_ptr state) { drain(state, 0); };
    term_destination = [](j_compress_ptr state) { drain(state, block_size - state->dest->free_in_buffer); };
    empty_output_buffer = [](j_compress_ptr state) -> boolean {
      drain(state, block_size);
      return TRUE;
    };
  }

 private:
  static constexpr std::size_t block_size = 1 << 14;

  static void drain(j_compress_ptr state, std::size_t count) {
    auto& self = *static_cast<Destination*>(state->dest);
    Encoder::guard(state,
                   [&](const fs::path&) { self.file_.write(std::as_bytes(std::span(self.block_).first(count))); });
    self.next_output_byte = self.block_.data();
    self.free_in_buffer = block_size;
  }

  AtomicFile& file_;
  std::array<JOCTET, block_size> block_{};
};

}  // namespace

Contents read_jpeg(const fs::path& path, MemoryLimit memory) {
  InputFile file(path);
  if (file.remaining() > max_jpeg_file_bytes) {
    refuse_file(path, "the file is over the limit for JPEG of {}", format_bytes(max_jpeg_file_bytes));
  }
  const std::string bytes = file.read_text(file.remaining());

  jpeg_progress_mgr progress{.progress_monitor = limit_scans};
  Decoder decoder(path);
  decoder.call([&](j_decompress_ptr state) {
    jpeg_create_decompress(state);
    state->progress = &progress;
    jpeg_mem_src(state, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
    jpeg_save_markers(state, exif_marker, 0xffff);
    jpeg_read_header(state, TRUE);
  });
  check_header(path, decoder.state(), bytes.size());
  const jpeg_decompress_struct& header = decoder.state();
  memory.expect_room(path, std::uint64_t{header.image_width} * header.image_height * header.num_components);
  const int orientation = orientation_of(header);
  const Buffer image = read_pixels(decoder, path);

  Contents contents{upright(channels_of(image) == 4 ? cmyk_to_rgb(image) : image, orientation)};
  if (decoder.skipped_bytes()) {
    contents.warnings.push_back(path.string() + ": stray bytes were skipped; check that the picture is not damaged");
  }
  return contents;
}

void check_jpeg(const fs::path& path, DType type, int rank) {
  if (type != DType::uint8 && type != DType::boolean && !is_float(type)) {
    refuse_file(path, "a JPEG holds uint8 or bool, or floats as a colour map, not {}; write {} instead", name_of(type),
                type == DType::uint16 ? ".png" : ".npy");
  }
  check_image_rank(path, "JPEG", type, rank);
}

void write_jpeg(AtomicFile& file, const Buffer& array, const Annotations& /*annotations*/) {
  const Buffer image = to_image(file.path(), "JPEG", array);
  const std::int64_t height = image.extents()[0];
  const std::int64_t width = image.extents()[1];
  const std::int64_t channels = channels_of(image);
  if ((channels != 1 && channels != 3) || std::max(height, width) > JPEG_MAX_DIMENSION) {
    refuse_file(file.path(),
                "a JPEG has 1 or 3 channels and at most {} pixels a side, not the shape {}; write .png instead",
                JPEG_MAX_DIMENSION, format_extents(image.extents()));
  }
  auto* const pixels = reinterpret_cast<JSAMPLE*>(const_cast<std::byte*>(image.data()));  // libjpeg only reads them.
  Destination destination(file);
  Encoder(file.path()).call([&](j_compress_ptr state) {
    jpeg_create_compress(state);
    state->dest = &destination;
    state->image_height = static_cast<JDIMENSION>(height);
    state->image_width = static_cast<JDIMENSION>(width);
    state->input_components = static_cast<int>(channels);
    state->in_color_space = channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(state);
    jpeg_set_quality(state, quality, TRUE);
    state->comp_info[0].h_samp_factor = state->comp_info[0].v_samp_factor = 1;  // No chroma subsampling.
    jpeg_start_compress(state, TRUE);
    for (std::int64_t y = 0; y < height; ++y) {
      JSAMPROW row = pixels + y * width * channels;
      jpeg_write_scanlines(state, &row, 1);
    }
    jpeg_finish_compress(state);
  });
}

}  // namespace weft::formats
