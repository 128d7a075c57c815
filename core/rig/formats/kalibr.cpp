// Kalibr's camera chains.
#include "core/rig/formats/camera_matrix.h"
#include "core/rig/formats/formats.h"
#include "core/rig/rig_rules.h"

namespace seamline::formats {
namespace {

void read_distortion(const Value& yaml, Lens& lens) {
  const Value name = yaml["distortion_model"];
  const auto model = name.as<std::string>();
  if (model == "none") return;
  const Value coefficients = yaml["distortion_coeffs"];
  if (model == "radtan" || model == "radial-tangential" || model == "plumb_bob") {
    return read_pinhole_distortion(coefficients, lens);
  }
  if (model != "equidistant" && model != "equi" && model != "fov") {
    name.complain("is " + excerpt(model) + "; choose one of radtan, equidistant, fov, none");
  }
  if (lens.model != "rectilinear") name.complain("can be " + model + " only for a pinhole camera");
  if (model != "fov") return read_fisheye_distortion(coefficients, lens);
  // The model is the same for -w, and a pinhole's for 0.
  if (const double w = std::abs(coefficients.numbers(1)[0]); w > 1e-9) {
    lens.model = "fov";
    lens.shape = {w, 0};
  }
}

Lens read_lens(const Value& yaml) {
  const Value name = yaml["camera_model"];
  const auto model = name.as<std::string>();
  if (model != "pinhole" && model != "omni" && model != "ds" && model != "eucm") {
    name.complain("is " + excerpt(model) + "; choose one of pinhole, omni, ds, eucm");
  }
  Lens lens{.model = model == "pinhole" ? "rectilinear" : model == "ds" ? "double-sphere" : model};
  const int own = kind_of(lens_model_named(lens.model)).shape_size;
  const std::vector<double> numbers = yaml["intrinsics"].numbers(own + 4);
  std::copy_n(numbers.begin(), own, lens.shape.begin());
  lens.focal = {numbers[own], numbers[own + 1]};
  lens.centre = {numbers[own + 2], numbers[own + 3]};
  read_distortion(yaml, lens);
  return lens;
}

/// The camera into whose frame a 4x4 transform maps the points of `from`.
Pose follow(const Value& transform, const Pose& from) {
  const std::vector<double> t = read_matrix(transform, 4, 4);
  return from.next(axes_from_rows(t, 4, transform), {t[3], t[7], t[11]});
}

/// The camera's pose in the IMU's frame, if the file has it. OpenVINS writes the inverse.
std::optional<Pose> pose_by_imu(const Value& yaml) {
  if (const auto to_camera = yaml.find("T_cam_imu")) return follow(*to_camera, {});
  const auto to_imu = yaml.find("T_imu_cam");
  if (!to_imu) return std::nullopt;
  const Pose imu = follow(*to_imu, {});
  return Pose{to_local(imu.axes, Pose().axes), imu.axes.to_local(imu.position * -1)};
}

bool is_camera(const std::string& key) {
  return key.size() > 3 && key.starts_with("cam") &&
         key.find_first_not_of("0123456789", 3) == std::string::npos;
}

Rig parse_kalibr(Sources sources, const ImportHints& hints) {
  const Value root = sources[0].root();
  Rig rig;
  std::size_t count = 0;
  for (const std::string& key : root.keys()) {
    if (!is_camera(key)) warn(rig, "the field " + excerpt(key) + " is ignored");
    count += is_camera(key) ? 1 : 0;
  }
  check_camera_count(count);

  std::vector<Pose> poses;
  for (std::size_t i = 0; i < count; ++i) {
    const std::string key = "cam" + std::to_string(i);
    const Value yaml = root[key];
    yaml.expect_fields(
        {"camera_model", "intrinsics", "distortion_model", "distortion_coeffs", "resolution",
         "T_cn_cnm1", "T_cam_imu", "T_imu_cam", "timeshift_cam_imu", "rostopic", "cam_overlaps"},
        rig);
    const auto [width, height] = hints.width > 0 && !yaml.find("resolution")
                                     ? std::array{hints.width, hints.height}
                                     : yaml["resolution"].as<std::array<int, 2>>();
    Camera& camera = rig.cameras.emplace_back(Camera{.name = yaml.get("rostopic", key),
                                                     .width = width,
                                                     .height = height,
                                                     .lens = read_lens(yaml)});
    // It brings a camera's timestamps to the IMU's clock; only the differences matter to us.
    camera.time_offset =
        yaml.get("timeshift_cam_imu", 0.0) - root["cam0"].get("timeshift_cam_imu", 0.0);
    yaml.blame([&] { check_camera(camera); });

    const auto by_imu = pose_by_imu(yaml);
    if (i == 0) {
      poses.push_back(by_imu.value_or(Pose()));
    } else if (const auto step = yaml.find("T_cn_cnm1")) {
      poses.push_back(follow(*step, poses.back()));
      if (by_imu && pose_by_imu(root["cam0"]) &&
          angle_between(by_imu->axes.z, poses.back().axes.z) > kernels::radians(1)) {
        warn(rig, key + "'s T_cam_imu disagrees with its T_cn_cnm1, and is ignored");
      }
    } else if (by_imu && pose_by_imu(root["cam0"])) {
      poses.push_back(*by_imu);
    } else {
      yaml.complain("has no 'T_cn_cnm1', nor has it a 'T_cam_imu' in common with cam0");
    }
  }
  place_cameras(rig, poses);
  return rig;
}

bool is_kalibr(const Source& source) {
  return std::ranges::any_of(source.root().keys(), is_camera);
}

}  // namespace

const Format kalibr{"Kalibr camchain", Syntax::tree, is_kalibr, parse_kalibr};

}  // namespace seamline::formats
