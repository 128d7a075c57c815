#include "tests/core/reference_stitch.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace seamline::test {
namespace {

constexpr std::uint8_t padding = 0xA5;
constexpr double degree = M_PI / 180;

bool is_rgb(PixelFormat pixels) { return pixels >= PixelFormat::rgba; }

int bits_of(PixelFormat pixels) {
  return pixels == PixelFormat::rgba64 ? 16 : pixels == PixelFormat::p010 ? 10 : 8;
}

Triple codes_of(const Triple& rgb, const FrameFormat& format) {
  const bool full = format.colorimetry.full_range;
  const double n = 1 << (bits_of(format.pixels) - 8);
  if (is_rgb(format.pixels)) {
    const auto code = [&](double value) {
      return full ? (256 * n - 1) * value : (16 + 219 * value) * n;
    };
    return {code(rgb[0]), code(rgb[1]), code(rgb[2])};
  }
  static const std::map<Matrix, std::pair<double, double>> red_and_blue{
      {Matrix::bt601, {0.299, 0.114}},
      {Matrix::bt709, {0.2126, 0.0722}},
      {Matrix::bt2020, {0.2627, 0.0593}}};
  const auto [kr, kb] = red_and_blue.at(format.colorimetry.matrix);
  const double y = kr * rgb[0] + (1 - kr - kb) * rgb[1] + kb * rgb[2];
  const double u = (rgb[2] - y) / (2 * (1 - kb));
  const double v = (rgb[0] - y) / (2 * (1 - kr));
  if (full) return {y * (256 * n - 1), 128 * n + u * (256 * n - 1), 128 * n + v * (256 * n - 1)};
  return {(16 + 219 * y) * n, (128 + 224 * u) * n, (128 + 224 * v) * n};
}

/// Turns two coordinates of a vector.
void turn(double& a, double& b, double angle) {
  const double first = a * std::cos(angle) + b * std::sin(angle);
  b = b * std::cos(angle) - a * std::sin(angle);
  a = first;
}

}  // namespace

Picture::Picture(const FrameFormat& format) : format_(format) {
  const int w = format.width;
  const int h = format.height;
  const int half_w = (w + 1) / 2;
  const int half_h = (h + 1) / 2;
  const auto plane = [](int width, int height, int size) {
    return Plane{nullptr, width * size + 3, width, height, size};
  };
  switch (format.pixels) {
    case PixelFormat::nv12: shapes_ = {plane(w, h, 1), plane(half_w, half_h, 2)}; break;
    case PixelFormat::p010: shapes_ = {plane(w, h, 2), plane(half_w, half_h, 4)}; break;
    case PixelFormat::i420:
      shapes_ = {plane(w, h, 1), plane(half_w, half_h, 1), plane(half_w, half_h, 1)};
      break;
    case PixelFormat::yuy2:
    case PixelFormat::uyvy: shapes_ = {plane(2 * half_w, h, 2)}; break;
    case PixelFormat::rgba64: shapes_ = {plane(w, h, 8)}; break;
    default: shapes_ = {plane(w, h, 4)};
  }
  std::size_t size = 1;
  for (int i = 0; i < 3; ++i) {
    offsets_[i] = size;
    size += shapes_[i].stride * shapes_[i].height;
  }
  bytes_.assign(size, padding);
}

Picture::Picture(const FrameFormat& format, const std::function<Triple(double, double)>& paint)
    : Picture(format) {
  for_each_sample([&](int c, int x, int y) {
    const Component part = component(c);
    const auto site = [](int index, int subsampling, bool cosited) {
      return index * subsampling + (subsampling == 2 && !cosited ? 0.5 : 0);
    };
    const long code = std::lround(
        codes_of(paint(site(x, part.subsampling_x, format.colorimetry.chroma_cosited_x),
                       site(y, part.subsampling_y, format.colorimetry.chroma_cosited_y)),
                 format)[c]);
    std::uint8_t* at = &bytes_[offset_of(c, x, y)];
    if (const int bits = bits_of(format.pixels); bits > 8) {
      const long word = std::clamp<long>(code, 0, (1 << bits) - 1) << (16 - bits);
      at[0] = word;
      at[1] = word >> 8;
    } else {
      at[0] = std::clamp<long>(code, 0, 255);
    }
  });
}

Picture::Component Picture::component(int c) const {
  const int sub = c == 0 ? 1 : 2;
  switch (format_.pixels) {
    case PixelFormat::nv12: return {c == 0 ? 0 : 1, c / 2, sub, sub, sub};
    case PixelFormat::p010: return {c == 0 ? 0 : 1, c / 2 * 2, 2 * sub, sub, sub};
    case PixelFormat::i420: return {c, 0, 1, sub, sub};
    case PixelFormat::yuy2: return {0, std::array{0, 1, 3}[c], 2 * sub, sub, 1};
    case PixelFormat::uyvy: return {0, std::array{1, 0, 2}[c], 2 * sub, sub, 1};
    case PixelFormat::bgra:
    case PixelFormat::bgrx: return {0, c == 3 ? 3 : 2 - c, 4, 1, 1};
    case PixelFormat::rgba64: return {0, 2 * c, 8, 1, 1};
    default: return {0, c, 4, 1, 1};
  }
}

std::size_t Picture::offset_of(int c, int x, int y) const {
  const Component part = component(c);
  return offsets_[part.plane] + y * shapes_[part.plane].stride + x * part.step + part.first_byte;
}

void Picture::for_each_sample(const std::function<void(int, int, int)>& visit) const {
  for (int c = 0; c < 3; ++c) {
    const Component part = component(c);
    for (int y = 0; y * part.subsampling_y < format_.height; ++y) {
      for (int x = 0; x * part.subsampling_x < format_.width; ++x) visit(c, x, y);
    }
  }
}

Frame Picture::view() {
  Frame frame{format_, shapes_};
  for (int i = 0; i < 3; ++i) frame.planes[i].data = bytes_.data() + offsets_[i];
  return frame;
}

int Picture::code(int component, int x, int y) const {
  const std::uint8_t* at = &bytes_[offset_of(component, x, y)];
  const int bits = bits_of(format_.pixels);
  return bits > 8 ? (at[0] | at[1] << 8) >> (16 - bits) : at[0];
}

double Picture::furthest_from(const Picture& other) const {
  int furthest = 0;
  for_each_sample([&](int c, int x, int y) {
    furthest = std::max(furthest, std::abs(code(c, x, y) - other.code(c, x, y)));
  });
  return std::ldexp(furthest, 8 - bits_of(format_.pixels));
}

double Picture::psnr_to(const Picture& other) const {
  double squares = 1e-9;
  double count = 0;
  for_each_sample([&](int c, int x, int y) {
    squares += std::pow(code(c, x, y) - other.code(c, x, y), 2);
    ++count;
  });
  return 20 * std::log10(((1 << bits_of(format_.pixels)) - 1) / std::sqrt(squares / count));
}

bool Picture::padding_is_intact() const {
  bool intact = bytes_[0] == padding;
  for (const ConstPlane& plane : view().planes) {
    for (int y = 0; y < plane.height; ++y) {
      intact =
          intact && std::count(plane.row(y) + plane.row_bytes(), plane.row(y + 1), padding) == 3;
    }
  }
  return intact;
}

Triple reference_direction(const Output& output, double x, double y) {
  const double u = (x + 0.5 - output.width / 2.0) / output.width;
  const double v = (y + 0.5 - output.height / 2.0) / output.width;
  const double fov = output.fov * degree;
  Triple ray{2 * u * std::tan(fov / 2), 2 * v * std::tan(fov / 2), 1};
  if (output.projection != "rectilinear") {
    const double down = output.projection == "cylindrical" ? std::atan(v * fov) : v * fov;
    ray = {std::cos(down) * std::sin(u * fov), std::sin(down), std::cos(down) * std::cos(u * fov)};
  }
  const double length = std::hypot(ray[0], ray[1], ray[2]);
  return {ray[0] / length, ray[1] / length, ray[2] / length};
}

std::optional<Point> reference_pixel(const Camera& camera, const Triple& direction) {
  auto [x, y, z] = direction;
  turn(z, x, camera.rotation.yaw * degree);
  turn(y, z, camera.rotation.pitch * degree);
  turn(x, y, camera.rotation.roll * degree);
  const double angle = std::atan2(std::hypot(x, y), z);
  const bool flat = camera.lens.model == "rectilinear";
  if (flat && z <= 0) return std::nullopt;
  const double radius = camera.lens.focal.x * (flat ? std::tan(angle) : angle);
  const double around = std::atan2(y, x);
  return Point{camera.lens.centre.x + radius * std::cos(around),
               camera.lens.centre.y + radius * std::sin(around)};
}

double reference_depth(const Camera& camera, const Triple& direction) {
  const auto p = reference_pixel(camera, direction);
  if (!p) return -1e9;
  return 0.5 + std::min({p->x, p->y, camera.width - 1 - p->x, camera.height - 1 - p->y});
}

Picture reference_shot(const Camera& camera, const FrameFormat& format,
                       const std::function<Triple(const Triple&)>& world) {
  return {
      format, [&](double column, double row) {
        const double u = (column + 0.5) * camera.width / format.width - 0.5 - camera.lens.centre.x;
        const double v = (row + 0.5) * camera.height / format.height - 0.5 - camera.lens.centre.y;
        const double radius = std::hypot(u, v) / camera.lens.focal.x;
        const double angle = camera.lens.model == "rectilinear" ? std::atan(radius) : radius;
        const double around = std::atan2(v, u);
        double x = std::sin(angle) * std::cos(around);
        double y = std::sin(angle) * std::sin(around);
        double z = std::cos(angle);
        turn(x, y, -camera.rotation.roll * degree);
        turn(y, z, -camera.rotation.pitch * degree);
        turn(z, x, -camera.rotation.yaw * degree);
        return world({x, y, z});
      }};
}

int steepest_step(const Picture& picture) {
  int steepest = 0;
  const FrameFormat& format = picture.format();
  for (int y = 0; y < format.height; ++y) {
    const int below = std::min(y + 1, format.height - 1);
    for (int x = 0; x < format.width; ++x) {
      const int here = picture.code(0, x, y);
      steepest = std::max({steepest, std::abs(picture.code(0, (x + 1) % format.width, y) - here),
                           std::abs(picture.code(0, x, below) - here)});
    }
  }
  return steepest;
}

std::vector<Picture> draw_on_copies(const std::vector<const Picture*>& inputs,
                                    const std::vector<FrameFormat>& outputs, const Drawing& draw,
                                    Stream stream) {
  std::vector<Buffer> buffers;
  const auto flat = [](std::uint8_t* data, std::size_t size, bool rows) {
    constexpr int width = 16384;
    const int full_rows = static_cast<int>(size / width);
    return rows ? Plane{data, width, width, full_rows}
                : Plane{data + size - size % width, width, static_cast<int>(size % width), 1};
  };
  const auto transfer = [&](std::uint8_t* from, std::uint8_t* to, std::size_t size) {
    for (const bool rows : {true, false})
      copy(flat(from, size, rows), flat(to, size, rows), stream);
    stream.wait();
  };
  const auto send = [&](Picture picture) {
    std::uint8_t* base = buffers.emplace_back(picture.bytes().size(), stream.backend()).data();
    transfer(picture.bytes().data(), base, picture.bytes().size());
    Frame frame = picture.view();
    for (Plane& plane : frame.planes) plane.data = base + (plane.data - picture.bytes().data());
    return frame;
  };
  std::vector<std::optional<ConstFrame>> frames(inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i] != nullptr) frames[i] = send(*inputs[i]);
  }
  std::vector<Picture> results(outputs.begin(), outputs.end());
  std::vector<Frame> targets(results.size());
  std::ranges::transform(results, targets.begin(), send);
  draw(frames, targets);
  for (std::size_t i = 0; i < results.size(); ++i) {
    transfer(buffers[buffers.size() - results.size() + i].data(), results[i].bytes().data(),
             results[i].bytes().size());
  }
  return results;
}

Picture stitch(Stitcher& stitcher, const std::vector<const Picture*>& inputs,
               const FrameFormat& output, Stream stream) {
  const auto render = [&](const auto& frames, const auto& targets) {
    stitcher.render(frames, targets[0], stream);
  };
  return draw_on_copies(inputs, {output}, render, stream)[0];
}

Picture stitch(const Rig& rig, const StitchSettings& settings, const std::vector<Picture>& inputs,
               PixelFormat output, Stream stream) {
  Stitcher stitcher(rig, rig.output.width, rig.output.height, settings, stream);
  std::vector<const Picture*> pointers(inputs.size());
  std::ranges::transform(inputs, pointers.begin(), [](const Picture& input) { return &input; });
  return stitch(stitcher, pointers, frame_format(output, rig.output.width, rig.output.height),
                stream);
}

}  // namespace seamline::test
