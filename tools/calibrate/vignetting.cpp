// The lens is taken to pass 1 - loss r^6 of the light, where r is 1 at the seam. A thin overlap
// shows only the slope there, which a narrow dark edge has too. So the loss is also measured along
// each picture's spokes, where the scene averages out, and the smaller of the two is kept.
#include "tools/calibrate/vignetting.h"

#include "tools/calibrate/seam_band.h"

namespace seamline::calibration {
namespace {

constexpr int falloff_power = 6;
constexpr std::size_t fewest_light_ratios = 50;

/// Through BT.709's curve, as the stitcher has it. NaN for a grey that may be clipped.
double log_light(double grey) {
  return grey < 20 || grey > 245 ? NAN : std::log((grey / 255 + 0.099) / 1.099) / 0.45;
}

/// 0 if too few are numbers.
double median_of_numbers(std::vector<double> values) {
  std::erase_if(values, [](double value) { return std::isnan(value); });
  return values.size() < fewest_light_ratios ? 0 : median_of(values);
}

double radius_of(const Camera& camera, const Double2& pixel) {
  return std::hypot(pixel.x - camera.lens.centre.x, pixel.y - camera.lens.centre.y);
}

/// Across the seam one lens's picture darkens as the other's brightens, whatever the scene does.
double loss_by_overlap(const SeamBand& band, const Camera& camera) {
  constexpr double reach_degrees = 1.3;
  const int inner = band.seam_row() + cvCeil(reach_degrees * band.pixels_per_degree());
  const int outer = 2 * band.seam_row() - inner;
  const std::array strips{band.draw(0, 0), band.draw(1, 0)};
  const std::array means{mean_along_rows(strips[0], 15), mean_along_rows(strips[1], 15)};
  std::vector<double> slopes;
  for (int x = SeamBand::margin; x < SeamBand::margin + band.columns(); x += 2) {
    const auto lead_at = [&](int y) {
      const bool is_shared = strips[0].shown(y, x) * strips[1].shown(y, x) > 0;
      return is_shared ? log_light(means[0](y, x)) - log_light(means[1](y, x)) : NAN;
    };
    const auto radius_at = [&](int y) {
      return radius_of(camera, band.pixel_of(0, cv::Point(x, y)));
    };
    slopes.push_back((lead_at(inner) - lead_at(outer)) / 2 /
                     std::log(radius_at(outer) / radius_at(inner)));
  }
  const double slope = std::max(median_of_numbers(slopes), 0.0);
  return slope / (falloff_power + slope);
}

double log_light_at(const Pictures& pictures, const Double2& pixel) {
  const cv::Point middle = pictures.to_frame(pixel);
  const cv::Rect patch = cv::Rect(middle.x - 1, middle.y - 1, 3, 3) &
                         cv::Rect(0, 0, pictures.shown.cols, pictures.shown.rows);
  if (patch.empty() || cv::countNonZero(pictures.shown(patch)) < patch.area()) return NAN;
  return log_light(cv::mean(pictures.frames[0](patch))[0]);
}

double loss_by_spokes(const std::vector<Camera>& cameras, const std::vector<Pictures>& pictures,
                      const SeamBand& band) {
  constexpr double inner_radius = 0.8;
  std::vector<double> falls;
  for (const int i : {0, 1}) {
    const Double2 centre{cameras[i].lens.centre.x, cameras[i].lens.centre.y};
    for (int x = 0; x < band.columns(); x += 2) {
      const Double2 seam = band.pixel_of(i, cv::Point(x, band.seam_row()));
      falls.push_back(log_light_at(pictures[i], seam) -
                      log_light_at(pictures[i], centre + (seam - centre) * inner_radius));
    }
  }
  const double share = std::exp(std::min(median_of_numbers(falls), 0.0));
  return (1 - share) / (1 - share * std::pow(inner_radius, falloff_power));
}

}  // namespace

void fit_vignetting(std::vector<Camera>& cameras, const std::vector<Pictures>& pictures) {
  // Less does not show, and more at the crop's edge would only bring up noise.
  constexpr double least_loss = 0.08;
  constexpr double most_loss_at_edge = 0.8;
  const SeamBand band(cameras, pictures);
  const double loss =
      std::min(loss_by_overlap(band, cameras[0]), loss_by_spokes(cameras, pictures, band));
  if (loss < least_loss) return;
  for (Camera& camera : cameras) {
    const auto side = project(CameraModel(camera).lens(), Double3{1, 0, 0});
    if (!side) continue;
    const double half_diagonal = std::hypot(camera.width, camera.height) / 2;
    camera.colour.vignette[3] = -std::min(
        loss * std::pow(half_diagonal / radius_of(camera, *side), falloff_power),
        most_loss_at_edge * std::pow(half_diagonal / (span_of(camera) / 2), falloff_power));
    camera.colour.vignette_shift = {camera.lens.centre.x - (camera.width - 1) / 2.0,
                                    camera.lens.centre.y - (camera.height - 1) / 2.0};
  }
}

}  // namespace seamline::calibration
