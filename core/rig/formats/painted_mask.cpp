#include "core/rig/formats/painted_mask.h"

#include <png.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <span>

#include "core/rig/rig_rules.h"

namespace seamline::formats {
namespace {

constexpr std::size_t most_pixels = std::size_t{8192} * 8192;
constexpr std::size_t most_strips = 10000;

enum class Paint : std::uint8_t { none, red, green };

std::string from_base64(std::string_view text) {
  constexpr std::string_view digits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string bytes;
  unsigned held = 0;
  int bits = 0;
  for (const char c : text) {
    if (c == '=' || c == ' ' || c == '\t' || c == '\r' || c == '\n') continue;
    const std::size_t digit = digits.find(c);
    if (digit == std::string_view::npos) refuse_rig("the mask is not in base64");
    held = held << 6 | digit;
    bits += 6;
    if (bits >= 8) bytes += static_cast<char>(held >> (bits -= 8));
  }
  return bytes;
}

struct Painting {
  int width;
  int height;
  std::vector<std::uint8_t> indices;
  std::array<Paint, 256> palette{};
};

Painting decode(const std::string& bytes) {
  png_image png{.version = PNG_IMAGE_VERSION};
  const std::unique_ptr<png_image, decltype(&png_image_free)> owner(&png, png_image_free);
  const auto check = [&](int succeeded) {
    if (succeeded == 0) refuse_rig(std::string("the mask is not a valid PNG: ") + png.message);
  };
  check(png_image_begin_read_from_memory(&png, bytes.data(), bytes.size()));
  const std::size_t pixels = std::size_t{png.width} * png.height;
  if (pixels > most_pixels) refuse_rig("the mask is past the limit of 64 megapixels");
  png.format = PNG_FORMAT_RGBA_COLORMAP;
  Painting painting{static_cast<int>(png.width), static_cast<int>(png.height),
                    std::vector<std::uint8_t>(pixels)};
  std::array<std::array<std::uint8_t, 4>, 256> colours{};
  check(png_image_finish_read(&png, nullptr, painting.indices.data(), 0, colours.data()));
  std::ranges::transform(colours, painting.palette.begin(), [](const auto& rgba) {
    if (rgba[3] < 128) return Paint::none;
    return rgba[0] >= 128 ? Paint::red : rgba[1] >= 128 ? Paint::green : Paint::none;
  });
  return painting;
}

/// One run of paint from each of some rows, each touching the next: a shape with no holes.
struct Strip {
  Paint paint;
  int top;
  std::vector<int> left;
  std::vector<int> right;  ///< Past the run's last pixel.
};

std::vector<Strip> find_strips(const Painting& painting) {
  std::vector<Strip> strips;
  std::vector<std::size_t> above;  // The strips that reach the last row, from the left.
  for (int y = 0; y < painting.height; ++y) {
    const std::uint8_t* row = painting.indices.data() + std::size_t{1} * y * painting.width;
    std::vector<std::size_t> here;
    auto next = above.begin();
    for (int left = 0, right = 0; left < painting.width; left = right) {
      const Paint paint = painting.palette[row[left]];
      while (right < painting.width && painting.palette[row[right]] == paint) ++right;
      if (paint == Paint::none) continue;
      while (next != above.end() && strips[*next].right.back() <= left) ++next;
      if (next != above.end() && strips[*next].left.back() < right &&
          strips[*next].paint == paint) {
        here.push_back(*next++);
      } else {
        if (strips.size() == most_strips) refuse_rig("the mask is past the limit of 10000 pieces");
        here.push_back(strips.size());
        strips.push_back({paint, y});
      }
      strips[here.back()].left.push_back(left);
      strips[here.back()].right.push_back(right);
    }
    above = std::move(here);
  }
  return strips;
}

/// The steps down one side of a strip, thinned to where they leave a straight line by a pixel.
std::vector<Point> side_of(int top, std::span<const int> columns) {
  constexpr double tolerance = 0.99;
  std::vector<Point> side;
  const auto add = [&](double x, double y) { side.push_back({x - 0.5, top + y}); };
  add(columns.front(), -0.5);
  if (columns.size() > 1 && columns[1] != columns[0]) add(columns.front(), 0);
  // From the last corner, the slopes that pass near enough to every row since.
  std::size_t corner = 0;
  double least = -INFINITY;
  double most = INFINITY;
  for (std::size_t row = 1; row < columns.size(); ++row) {
    const double rise = columns[row] - columns[corner];
    const auto run = static_cast<double>(row - corner);
    if (rise / run < least || rise / run > most) {
      corner = --row;
      add(columns[corner], static_cast<double>(corner));
      least = -INFINITY;
      most = INFINITY;
    } else {
      least = std::max(least, (rise - tolerance) / run);
      most = std::min(most, (rise + tolerance) / run);
    }
  }
  const auto last = static_cast<double>(columns.size() - 1);
  if (columns[corner] != columns.back()) add(columns.back(), last);
  add(columns.back(), last + 0.5);
  return side;
}

}  // namespace

std::vector<Mask> read_painted_mask(std::string_view base64, int width, int height) {
  const Painting painting = decode(from_base64(base64));
  std::vector<Mask> masks;
  for (const Strip& strip : find_strips(painting)) {
    Mask mask{strip.paint == Paint::green, side_of(strip.top, strip.left)};
    const std::vector<Point> right = side_of(strip.top, strip.right);
    mask.polygon.insert(mask.polygon.end(), right.rbegin(), right.rend());
    for (Point& point : mask.polygon) {
      point = {(point.x + 0.5) * width / painting.width - 0.5,
               (point.y + 0.5) * height / painting.height - 0.5};
    }
    masks.push_back(std::move(mask));
  }
  return masks;
}

}  // namespace seamline::formats
