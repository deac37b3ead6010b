#include <opencv2/imgproc.hpp>

#include "peers.hpp"

namespace weft::bench::opencv {
namespace {

cv::Mat matrix(const Buffer& buffer) {
  return {static_cast<int>(buffer.extents()[0]), static_cast<int>(buffer.extents()[1]), CV_32F, buffer.mutable_data()};
}

// OpenCV's filters run on one thread. A band of rows still reads its neighbours from the whole matrix.
void in_bands(const Buffer& from, const Buffer& to, const std::function<void(const cv::Mat&, cv::Mat)>& filter) {
  const auto band = [&](const cv::Range& rows) { filter(matrix(from).rowRange(rows), matrix(to).rowRange(rows)); };
  cv::parallel_for_(cv::Range(0, matrix(from).rows), band, cv::getNumThreads());
}

}  // namespace

Run blur(const Buffer& image, const std::vector<float>& weights, const Buffer& result) {
  return [=] {
    in_bands(image, result, [&](const cv::Mat& from, cv::Mat to) {
      cv::sepFilter2D(from, to, CV_32F, weights, weights, {-1, -1}, 0, cv::BORDER_REPLICATE);
    });
  };
}

Run heat(const Buffer& plate, const Buffer& result) {
  const cv::Matx33f kernel(0, heat_rate, 0, heat_rate, 1 - 4 * heat_rate, heat_rate, 0, heat_rate, 0);
  return [=, spare = Buffer(DType::float32, plate.extents())] {
    for (int left = heat_steps; left > 0; --left) {
      in_bands(left == heat_steps ? plate
               : left % 2 == 1    ? spare
                                  : result,
               left % 2 == 1 ? result : spare, [&](const cv::Mat& from, cv::Mat to) {
                 cv::filter2D(from, to, CV_32F, kernel, {-1, -1}, 0, cv::BORDER_REPLICATE);
               });
    }
  };
}

}  // namespace weft::bench::opencv
