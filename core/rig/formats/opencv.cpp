// What OpenCV's FileStorage writes. The names are each program's own, so we know the usual ones.
#include <map>

#include "core/rig/formats/camera_matrix.h"
#include "core/rig/formats/formats.h"
#include "core/rig/rig_rules.h"

namespace seamline::formats {
namespace {

enum class Role {
  matrix,
  distortion,
  xi,
  size,
  width,
  height,
  model,
  fisheye,
  rotation,
  translation,
  derived
};

/// In lower case, with only their letters.
constexpr std::array<std::pair<Role, std::string_view>, 11> spellings{
    {{Role::matrix, " m k cm mtx cameramatrix cammatrix intrinsic intrinsics intrinsicmatrix "},
     {Role::distortion,
      " d dist distcoeff distcoeffs distcoefs distortion distortions distortioncoeff"
      " distortioncoeffs distortioncoefficients distortionmatrix "},
     {Role::xi, " xi "},
     {Role::size, " size imagesize imgsize resolution cameraresolution "},
     {Role::width, " width imagewidth imgwidth "},
     {Role::height, " height imageheight imgheight "},
     {Role::model, " model distortionmodel "},
     {Role::fisheye, " fisheye fisheyemodel "},
     {Role::rotation, " r rot rotation rotationmatrix "},
     {Role::translation, " t trans translation translationvector translationmatrix "},
     {Role::derived, " p q e f "}}};

/// What a field holds, and for which camera: "M1", "K_left" and "rightDistCoeffs" name theirs.
struct Meaning {
  Role role;
  std::string camera;
};

std::optional<Meaning> meaning_of(const std::string& key) {
  std::string name;
  for (const char c : key.substr(0, 100)) {
    if (c >= 'A' && c <= 'Z') name += static_cast<char>(c - 'A' + 'a');
    if ((c >= 'a' && c <= 'z') || (c >= '0' && c <= '9')) name += c;
  }
  const std::string digits = name.substr(name.find_last_not_of("0123456789") + 1);
  for (const std::string& label : std::array<std::string, 5>{digits, "left", "right", "l", "r"}) {
    std::string stem = name;
    if (name.ends_with(label)) {
      stem.resize(name.size() - label.size());
    } else if (label.size() > 1 && name.starts_with(label)) {
      stem.erase(0, label.size());
    }
    for (const auto& [role, names] : spellings) {
      if (names.find(' ' + stem + ' ') == std::string_view::npos) continue;
      // R1 and R2 rectify a pair; only R says how it stands.
      const bool rectifies = role == Role::rotation && !label.empty();
      return Meaning{rectifies ? Role::derived : role, label == "l"   ? "left"
                                                       : label == "r" ? "right"
                                                                      : label};
    }
  }
  return std::nullopt;
}

using Fields = std::map<Role, Value>;

/// The fields of all the files, by camera.
class Storage {
 public:
  Storage(Sources sources, Rig& rig) {
    std::map<std::pair<std::size_t, std::string>, Fields> labelled;  // By length: 2 before 10.
    for (const Source& source : sources) {
      Fields plain;
      for (const std::string& key : source.root().keys()) {
        const auto meaning = meaning_of(key);
        const auto value = source.root().find(key);
        if (!meaning) warn(rig, "the field " + excerpt(key) + " is ignored");
        if (!meaning || !value || meaning->role == Role::derived) continue;
        const std::string& label = meaning->camera;
        add(label.empty() ? plain : labelled[{label.size(), label}], meaning->role, *value);
      }
      if (plain.contains(Role::matrix)) cameras.push_back(plain);
      for (const auto& [role, value] : plain) {
        if (role >= Role::rotation) {
          add(shared, role, value);
        } else if (!plain.contains(Role::matrix)) {
          shared.emplace(role, value);
        }
      }
    }
    for (const auto& [label, fields] : labelled) {
      if (!fields.contains(Role::matrix))
        fields.begin()->second.complain("has no camera matrix beside it");
      cameras.push_back(fields);
    }
    for (Fields& camera : cameras) camera.insert(shared.begin(), shared.end());
  }

  std::vector<Fields> cameras;
  Fields shared;

 private:
  static void add(Fields& fields, Role role, const Value& value) {
    if (!fields.emplace(role, value).second)
      value.complain("says again what another field has said");
  }
};

std::optional<Value> find(const Fields& fields, Role role) {
  const auto found = fields.find(role);
  return found == fields.end() ? std::nullopt : std::optional(found->second);
}

/// "pinhole", "fisheye" or "omni", or empty where nothing says.
std::string model_of(const Fields& fields, const ImportHints& hints) {
  std::string name = hints.model;
  if (const auto stated = find(fields, Role::model); stated && name.empty())
    name = stated->as<std::string>();
  if (const auto flag = find(fields, Role::fisheye); flag && name.empty()) {
    name = flag->as<bool>() ? "fisheye" : "pinhole";
  }
  if (name.empty()) return fields.contains(Role::xi) ? "omni" : "";
  for (const std::string_view names :
       {" pinhole rectilinear brown-conrady radtan plumb_bob rational rational_polynomial ",
        " fisheye equidistant kannala-brandt ", " omni omnidir "}) {
    if (names.find(' ' + name + ' ') != std::string_view::npos) {
      return std::string(names.substr(1, names.find(' ', 1) - 1));
    }
  }
  refuse_rig("OpenCV has no model " + excerpt(name) + "; choose --model pinhole, fisheye or omni");
}

Lens read_lens(const Fields& fields, const ImportHints& hints) {
  const Value& matrix = fields.at(Role::matrix);
  Lens lens = read_camera_matrix(matrix);
  const auto coefficients = find(fields, Role::distortion);
  if (!coefficients)
    matrix.complain("has no distortion coefficients beside it, such as D1 or dist_coeffs");
  const std::string model = model_of(fields, hints);
  if (model.empty() && read_matrix(*coefficients).size() == 4) {
    coefficients->complain(
        "holds 4 coefficients, which may be a pinhole's or a fisheye's; say which with "
        "`seamline convert --model pinhole` or `--model fisheye`");
  }
  if (model == "fisheye") {
    read_fisheye_distortion(*coefficients, lens);
  } else {
    read_pinhole_distortion(*coefficients, lens);
  }
  if (model == "omni") {
    const auto xi = find(fields, Role::xi);
    if (!xi) matrix.complain("has no xi beside it, which an omni lens needs");
    lens.model = "omni";
    lens.shape = {read_matrix(*xi, 1, 1)[0], 0};
  }
  return lens;
}

std::array<int, 2> read_size(const Fields& fields, const ImportHints& hints, const Value& matrix) {
  const auto width = find(fields, Role::width);
  const auto height = find(fields, Role::height);
  if (width && height) return {width->as<int>(), height->as<int>()};
  if (const auto size = find(fields, Role::size)) {
    if (size->find("width")) return {(*size)["width"].as<int>(), (*size)["height"].as<int>()};
    return size->find("data").value_or(*size).as<std::array<int, 2>>();
  }
  if (hints.width == 0) {
    matrix.complain("comes with no image size; give it with `seamline convert --size WxH`");
  }
  return {hints.width, hints.height};
}

kernels::Double3 in_metres(const kernels::Double3& baseline, const ImportHints& hints, Rig& rig) {
  if (hints.unit != 0) return baseline * hints.unit;
  if (const double apart = length(baseline); apart > 0) {
    warn(rig, "T has no unit, and is taken as metres, which puts the cameras " +
                  number_text(std::round(apart * 1000) / 1000) +
                  " m apart; `seamline convert --unit 0.001` is for millimetres");
  }
  return baseline;
}

/// The second camera, into whose frame R and T map the first one's points.
Pose read_pose(const Value& rotation, const Value& translation, const ImportHints& hints,
               Rig& rig) {
  const std::vector<double> r = read_matrix(rotation);
  const kernels::Axes axes = r.size() == 3
                                 ? turned_about({-r[0], -r[1], -r[2]})
                                 : axes_from_rows(read_matrix(rotation, 3, 3), 3, rotation);
  const std::vector<double> t = read_matrix(translation, 3, 1);
  return Pose().next(axes, in_metres({t[0], t[1], t[2]}, hints, rig));
}

/// Extrinsics alone: their P1 and P2 are the cameras that rectifying makes.
Rig read_rectified(const Value& root, const Fields& shared, const ImportHints& hints, Rig rig) {
  const std::string advice = "join them with `seamline convert INTRINSICS EXTRINSICS`";
  if (!root.find("P1") || !root.find("P2")) {
    refuse_rig("there is no camera matrix, such as M1 or K1; if it is in another file, " + advice);
  }
  warn(rig,
       "there is no camera matrix, so the rig is for pictures that are already rectified; for raw "
       "ones, find the intrinsics and " +
           advice);
  std::vector<Pose> poses;
  for (const Value& matrix : {root["P1"], root["P2"]}) {
    const std::vector<double> p = read_matrix(matrix, 3, 4);
    const auto [width, height] = read_size(shared, hints, matrix);
    rig.cameras.push_back({.width = width,
                           .height = height,
                           .lens = {.focal = {p[0], p[5]}, .centre = {p[2], p[6]}}});
    matrix.blame([&] { check_camera(rig.cameras.back()); });
    poses.push_back({.position = in_metres({-p[3] / p[0], -p[7] / p[5], 0}, hints, rig)});
  }
  place_cameras(rig, poses);
  return rig;
}

Rig parse_opencv(Sources sources, const ImportHints& hints) {
  Rig rig;
  const Storage storage(sources, rig);
  if (storage.cameras.empty()) return read_rectified(sources[0].root(), storage.shared, hints, rig);
  check_camera_count(storage.cameras.size());
  for (const Fields& fields : storage.cameras) {
    Camera camera{.lens = read_lens(fields, hints)};
    const auto [width, height] = read_size(fields, hints, fields.at(Role::matrix));
    camera.width = width;
    camera.height = height;
    fields.at(Role::matrix).blame([&] { check_camera(camera); });
    rig.cameras.push_back(camera);
  }

  std::vector<Pose> poses(rig.cameras.size());
  const auto rotation = find(storage.shared, Role::rotation);
  const auto translation = find(storage.shared, Role::translation);
  if (poses.size() == 2 && rotation && translation) {
    poses[1] = read_pose(*rotation, *translation, hints, rig);
  } else if (poses.size() == 2 && (rotation || translation)) {
    (rotation ? *rotation : *translation).complain("needs both R and T to place the second camera");
  } else if (rotation || translation) {
    warn(rig, "R and T are ignored: they are for a pair of cameras");
  } else if (poses.size() > 1) {
    warn(rig,
         "there is no R and T, so the cameras all look ahead; if they are in another file, "
         "join the two with `seamline convert INTRINSICS EXTRINSICS`");
  }
  place_cameras(rig, poses);
  return rig;
}

bool is_opencv(const Source& source) {
  return std::ranges::any_of(source.root().keys(), [](const std::string& key) {
    const auto meaning = meaning_of(key);
    return meaning && (meaning->role <= Role::distortion || meaning->role == Role::rotation);
  });
}

}  // namespace

const Format opencv{"OpenCV FileStorage", Syntax::tree, is_opencv, parse_opencv, true};

}  // namespace seamline::formats
