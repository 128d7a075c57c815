// Regresses one lens's detail on the other's, ring by ring outwards from the seam. Brightness would
// not do, since a corner may be as bright as the scene.
#include "tools/calibrate/rim_fade.h"

namespace seamline::calibration {
namespace {

constexpr int ring_cells = 48;
/// Shares of the detail that is left at the seam.
constexpr double clear_share = 0.6;
constexpr double faint_share = 0.3;
/// The last of a rim has a coloured fringe, even where it is sharp.
constexpr double unfringed = 0.99;
/// In seam radii: about 3 degrees of overlap.
constexpr double least_overlap = 1.017;

cv::Mat1f coarse_detail(const Strip& strip) {
  return cv::Mat1f(mean_along_rows(strip, 5) - mean_along_rows(strip, 41));
}

/// Sums over a sector of a ring: of each lens's detail times the other lens's.
struct Cell {
  double own = 0;
  double other = 0;
};

/// The median over the sectors with the most detail, since noise is all that the rest compare.
std::optional<double> share_of(std::vector<Cell> ring) {
  constexpr std::size_t fewest = 4;
  std::erase_if(ring, [](const Cell& cell) { return cell.other == 0; });
  if (ring.size() < fewest) return std::nullopt;
  std::ranges::sort(ring, std::greater(), &Cell::other);
  std::vector<double> shares(std::max(fewest, ring.size() / 4));
  for (std::size_t i = 0; i < shares.size(); ++i) shares[i] = ring[i].own / ring[i].other;
  return median_of(shares);
}

}  // namespace

RimFade measure_fade(const SeamBand& band, const std::vector<Camera>& cameras, int camera) {
  const Strip own = band.draw(camera, 0);
  const Strip other = band.draw(1 - camera, 0);
  const cv::Mat1f own_detail = coarse_detail(own);
  const cv::Mat1f other_detail = coarse_detail(other);
  const auto radius_at = [&](int x, int y) {
    const Double2 off = band.pixel_of(camera, cv::Point(x, y)) - middle_of(cameras[camera]);
    return std::hypot(off.x, off.y);
  };

  const double radius = span_of(cameras[camera]) / 2;
  const double ring_width = 2 * CV_PI * radius / band.columns();
  std::vector<std::vector<Cell>> rings(cvCeil(radius / ring_width) + 1,
                                       std::vector<Cell>(ring_cells));
  std::vector<double> seam_radii;
  for (int column = 0; column < band.columns(); column += 2) {
    const int x = SeamBand::margin + column;
    seam_radii.push_back(radius_at(x, band.seam_row()));
    for (int y = 0; y < own.light.rows; ++y) {
      if (own.shown(y, x) * other.shown(y, x) == 0) continue;
      Cell& cell = rings[cvRound(std::min(radius_at(x, y), radius) / ring_width)]
                        [column * ring_cells / band.columns()];
      cell.own += own_detail(y, x) * other_detail(y, x);
      cell.other += other_detail(y, x) * other_detail(y, x);
    }
  }

  const double seam = std::min(median_of(seam_radii), radius);
  RimFade fade{std::max(least_overlap * seam, std::ranges::max(seam_radii) + ring_width),
               unfringed * radius, radius};
  const int seam_ring = cvRound(seam / ring_width);
  std::vector<double> about_seam;
  for (int ring = std::max(seam_ring - 2, 0); ring < std::min<int>(seam_ring + 3, rings.size());
       ++ring) {
    if (const auto share = share_of(rings[ring])) about_seam.push_back(*share);
  }
  const double at_seam = about_seam.empty() ? 0 : median_of(about_seam);
  if (at_seam <= 0) return fade;
  // Two rings in a row must be dim, so that one chance does not end the picture.
  double last = 1;
  for (int ring = seam_ring + 1; ring < std::ssize(rings); ++ring) {
    const double share = share_of(rings[ring]).value_or(at_seam) / at_seam;
    const double before = (ring - 1.5) * ring_width;
    if (std::max(share, last) < clear_share) fade.clear = std::min(fade.clear, unfringed * before);
    if (std::max(share, last) < faint_share) fade.faint = std::min(fade.faint, before);
    last = share;
  }
  return fade;
}

}  // namespace seamline::calibration
