// A rig: where each camera looks, through what lens, and the panorama to make of them.
//
// Axes are x right, y down and z forward. Pixel (0, 0) is the centre of the top left pixel. Angles
// are degrees. docs/rigs.md describes each field.
#pragma once

#include <array>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace seamline {

inline constexpr int max_cameras = 31;
inline constexpr std::size_t max_rig_bytes = std::size_t{64} << 20;

struct Point {
  double x = 0;
  double y = 0;
};

/// In whole pixels from the picture's top left corner: it holds columns `left` to `right` - 1.
struct Box {
  double left = 0;
  double top = 0;
  double right = 0;
  double bottom = 0;
};

struct Lens {
  std::string model = "rectilinear";
  Point focal;                     ///< In pixels.
  Point centre;                    ///< The pixel on the axis.
  std::array<double, 3> ptlens{};  ///< Hugin's a, b and c.
  double ptlens_radius = 0;        ///< Pixels that they leave in place; 0: half the shorter side.
  Point shear;                     ///< Pixels of x for each of y, and of y for each of x.
  std::array<double, 2> shape{};   ///< The model's own parameters, such as xi and alpha.
  /// OpenCV's distortion. The radius is scaled by 1 + radial[0] r^2 + radial[1] r^4 + ..., and
  /// divided by the like sum of `rational`.
  std::array<double, 4> radial{};
  std::array<double, 3> rational{};
  std::array<double, 2> tangential{};
  std::array<double, 4> prism{};
  std::array<double, 2> tilt{};  ///< Of the sensor about x and y, in radians as in OpenCV.
};

/// As Hugin: yaw to the right, then pitch upwards, then roll clockwise.
struct Rotation {
  double yaw = 0;
  double pitch = 0;
  double roll = 0;
};

/// Hugin's translation: the scene is a plane at distance 1, and the camera is off the centre.
struct Mosaic {
  std::array<double, 3> offset{};
  double plane_yaw = 0;
  double plane_pitch = 0;
};

struct Crop {
  Box box;
  bool circle = false;  ///< The largest circle in the middle of the box.
};

struct Mask {
  bool include = false;  ///< True: only this camera shows the area. False: it never does.
  std::vector<Point> polygon;
};

struct Colour {
  double exposure = 0;  ///< Stops to brighten the camera by.
  double red = 1;       ///< The camera's cast, which is divided out.
  double blue = 1;
  /// The lens passes v0 + v1 r^2 + v2 r^4 + v3 r^6 of the light, with r over half the diagonal.
  std::array<double, 4> vignette{1, 0, 0, 0};
  Point vignette_shift;  ///< Of r's origin from the middle of the picture, in pixels.
};

struct Camera {
  std::string name;  ///< For people: the picture's file name, if the rig had one.
  int input = 0;     ///< The stream that carries the picture. Cameras may share one.
  int width = 0;
  int height = 0;
  Lens lens;
  Rotation rotation;
  std::optional<std::array<double, 3>> position;  ///< Metres from the rig's centre.
  std::optional<Mosaic> mosaic;
  std::optional<Crop> crop;
  std::vector<Mask> masks;
  Colour colour;
  double time_offset = 0;         ///< Seconds to add to the input's timestamps.
  double time_offset_frames = 0;  ///< More to add, in frames at the input's rate.
};

struct Output {
  std::string projection = "equirectangular";
  int width = 0;
  int height = 0;
  double fov = 360;  ///< Horizontal.
  std::optional<Box> crop;
  double span = 0;  ///< Metres across a top-down view, in place of `fov`; 0 chooses.
};

/// A direction from the rig's centre: yaw to the right, and pitch upwards.
struct Bearing {
  double yaw = 0;
  double pitch = 0;

  bool operator==(const Bearing&) const = default;
};

struct Rig {
  std::vector<Camera> cameras;
  Output output;
  std::vector<std::string> warnings;  ///< What the file said and Seamline ignores.
  std::vector<Bearing> field;  ///< The corners of the playing area; empty if it is not known.
  /// Metres from the rig's centre down to the ground. With it the rig looks at the ground, and its
  /// cameras' positions count. docs/ground.md has more.
  std::optional<double> ground;
  /// The corners of the vehicle that carries the rig, in metres to the right and forward. If it is
  /// not set, the cameras' positions give it. With no corners, nothing is masked.
  std::optional<std::vector<Point>> body;

  [[nodiscard]] int input_count() const;
};

/// A centred lens with no distortion, whose picture is `fov` wide.
Lens lens_with_fov(const std::string& model, double fov, int width, int height);

/// Reads a rig in any known format, which it tells by the content. Errors name the file and line.
/// The file may be a recording that holds its own rig: Insta360's, or a panorama with 360 metadata.
Rig read_rig(const std::filesystem::path& file);

/// What a calibration file may leave open.
struct ImportHints {
  int width = 0;  ///< Of the cameras' pictures.
  int height = 0;
  std::string model;  ///< Which of OpenCV's: "pinhole", "fisheye" or "omni".
  double unit = 0;    ///< Metres for each unit of OpenCV's T.
};

/// Reads a rig that comes as one file or several: OpenCV's intrinsics and extrinsics, or a ROS
/// camera_info for each camera.
Rig import_rig(const std::vector<std::filesystem::path>& files, const ImportHints& hints = {});

/// Reads a file's text. `name` stands for the file in messages.
Rig parse_rig(std::string_view text, const std::string& name = "rig");

/// The rig in Seamline's own format.
std::string to_json(const Rig& rig);

/// Saves the rig as .json or as Hugin's .pto, by the file's name. The file is replaced whole or not
/// at all. Returns a warning for each thing that the format cannot hold.
std::vector<std::string> write_rig(const Rig& rig, const std::filesystem::path& file);

}  // namespace seamline
