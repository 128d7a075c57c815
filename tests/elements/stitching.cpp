#include "tests/elements/stitching.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <sstream>
#include <stdexcept>

namespace seamline::test {
namespace {

struct Grey {
  int width;
  int height;
  std::vector<std::uint8_t> rgba;

  explicit Grey(const Sample& sample)
      : width(sample.info().width), height(sample.info().height), rgba(sample.plane()) {}
  double operator()(int x, int y) const { return rgba[4 * (y * width + x) + 1]; }
};

constexpr int radius = 12;
constexpr int reach = 3;

/// Normalised, so that exposure does not count. 0 for a block with no texture.
double correlation(const Grey& a, const Grey& b, int x, int y, int dx, int dy) {
  double sum_a = 0, sum_b = 0, aa = 0, bb = 0, ab = 0, n = 0;
  for (int j = y - radius; j <= y + radius; ++j) {
    for (int i = x - radius; i <= x + radius; ++i, ++n) {
      const double p = a(i, j);
      const double q = b(i + dx, j + dy);
      sum_a += p, sum_b += q, aa += p * p, bb += q * q, ab += p * q;
    }
  }
  const double spread = std::sqrt((aa - sum_a * sum_a / n) * (bb - sum_b * sum_b / n));
  return spread > 50 * n ? (ab - sum_a * sum_b / n) / spread : 0;
}

std::optional<double> shift_at(const Grey& a, const Grey& b, int x, int y) {
  const auto score = [&](int dx, int dy) { return correlation(a, b, x, y, dx, dy); };
  std::array<int, 2> best{};
  double peak = 0;
  for (int dy = -reach; dy <= reach; ++dy) {
    for (int dx = -reach; dx <= reach; ++dx) {
      if (const double here = score(dx, dy); here > peak) {
        peak = here;
        best = {dx, dy};
      }
    }
  }
  const auto [dx, dy] = best;
  const std::array sides{score(dx - 1, dy), score(dx + 1, dy), score(dx, dy - 1),
                         score(dx, dy + 1)};
  // A feature is a block that matches well, and worse in every direction: not a straight edge.
  if (peak < 0.8 || 2 * peak - sides[0] - sides[1] < 0.04 || 2 * peak - sides[2] - sides[3] < 0.04)
    return std::nullopt;
  const auto vertex = [&](double before, double after) {
    return (after - before) / (2 * (2 * peak - before - after));
  };
  return std::hypot(dx + vertex(sides[0], sides[1]), dy + vertex(sides[2], sides[3]));
}

}  // namespace

const char* const two_camera_rig = R"(p f2 w400 h160 v160
i w320 h240 f3 v110 y-40 n"left"
i w320 h240 f3 v110 y40 n"right"
)";

void set_rig_everywhere(const Pipeline& pipeline, const std::string& rig) {
  for (const GList* child = GST_BIN_CHILDREN(pipeline.get()); child != nullptr;
       child = child->next) {
    if (g_object_class_find_property(G_OBJECT_GET_CLASS(child->data), "rig-data") != nullptr) {
      g_object_set(child->data, "rig-data", rig.c_str(), nullptr);
    }
  }
}

std::string prefixed(const std::string& prefix, const std::string& settings) {
  std::istringstream words(settings);
  std::string text;
  for (std::string word; words >> word;) text.append(" ").append(prefix).append(word);
  return text;
}

double rgba_psnr(const Sample& a, const Sample& b) {
  const auto first = a.plane();
  const auto second = b.plane();
  if (first.size() != second.size()) throw std::runtime_error("the frames differ in size");
  double squares = 1e-9;
  for (std::size_t i = 0; i < first.size(); ++i) {
    if (i % 4 != 3) squares += (first[i] - second[i]) * (first[i] - second[i]);
  }
  return 10 * std::log10(255.0 * 255 * 0.75 * first.size() / squares);
}

double likeness_to_scene(const Sample& frame) {
  Pipeline ideal("rigtestsrc camera=-1 ! video/x-raw,format=RGBA ! appsink name=out");
  set_rig_everywhere(ideal, two_camera_rig);
  return rgba_psnr(frame, ideal.pull());
}

Sample decode_picture(const std::string& path) {
  Pipeline pipeline("filesrc name=file ! " +
                    std::string(path.ends_with(".png") ? "pngdec" : "jpegdec") +
                    " ! videoconvert ! video/x-raw,format=RGBA ! appsink name=out");
  pipeline.set("file", "location", path);
  return pipeline.pull();
}

std::vector<Sample> decode_video(const std::string& path) {
  Pipeline pipeline(
      "filesrc name=file ! decodebin ! videoconvert ! video/x-raw,format=RGBA ! "
      "appsink name=out sync=false");
  pipeline.set("file", "location", path);
  return pipeline.pull_all();
}

double median_shift(const Sample& a, const Sample& b) {
  const Grey first(a);
  const Grey second(b);
  std::vector<double> shifts;
  constexpr int border = radius + reach + 1;
  for (int y = border; y < first.height - border; y += 32) {
    for (int x = border; x < first.width - border; x += 32) {
      if (const auto shift = shift_at(first, second, x, y)) shifts.push_back(*shift);
    }
  }
  if (shifts.size() < 100) throw std::runtime_error("the pictures have too few features in common");
  std::ranges::sort(shifts);
  return shifts[shifts.size() / 2];
}

}  // namespace seamline::test
