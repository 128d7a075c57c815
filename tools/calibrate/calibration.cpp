// From footage to a rig: fits the cameras, checks what the user said of their lenses, and turns
// them upright.
#include "tools/calibrate/calibration.h"

#include "core/rig/fitting_output.h"
#include "core/rig/pose.h"
#include "core/runtime/arguments.h"
#include "seamline/error.h"
#include "tools/calibrate/duplicates.h"
#include "tools/calibrate/fit.h"

namespace seamline::calibration {
namespace {

/// With enough distortion, a wrong lens still joins the cameras after a fashion. It shows only
/// beside this: what the pictures give when nothing is said of their lenses.
std::optional<Fit> fit_unaided(const std::vector<Footage>& inputs, const Settings& settings) {
  settings.tell("Comparing with other lenses");
  try {
    return fit_cameras(inputs,
                       {.for_hugin = settings.for_hugin, .tell = [](const std::string&) {}});
  } catch (const Error&) {
    return std::nullopt;
  }
}

[[noreturn]] void refuse_lens(const std::string& option, const Fit& unaided, int camera) {
  const Camera& found = unaided.cameras[camera];
  refuse("The lens may be wrong: the images do not fit " + option + ". Camera " +
         std::to_string(camera) + " seems to have a " +
         (found.lens.model == "rectilinear" ? "rectilinear lens" : "fisheye") + " of " +
         std::to_string(std::lround(degrees_across(found))) + " degrees. Try without " + option +
         ".");
}

Fit fit_with_hints(const std::vector<Footage>& inputs, const Settings& settings) {
  std::optional<Fit> hinted;
  std::string failure;
  try {
    hinted = fit_cameras(inputs, settings);
  } catch (const Error& error) {
    failure = error.what();
  }
  const std::optional<Fit> unaided = fit_unaided(inputs, settings);
  if (!unaided) {
    if (!hinted) refuse(failure);
    return *hinted;
  }
  // The hints decide between lenses that fit nearly alike. A rectilinear one has no circles, so it
  // takes a dual fisheye for one camera.
  if (hinted && hinted->cameras.size() == unaided->cameras.size() &&
      hinted->residual < 1.25 * unaided->residual + 0.05) {
    return *hinted;
  }
  for (int i = 0; i < std::ssize(unaided->cameras) && !settings.model.empty(); ++i) {
    const bool is_flat = unaided->cameras[i].lens.model == "rectilinear";
    if (is_flat != (settings.model == "rectilinear")) refuse_lens("--lens", *unaided, i);
  }
  return *unaided;
}

/// With the lenses of an old rig, or known ones.
Fit fit_given_lenses(const std::vector<Footage>& inputs, const Settings& settings) {
  constexpr double good_residual = 0.5;
  Fit refined = fit_cameras(inputs, settings);
  if (refined.residual < good_residual) return refined;
  const std::optional<Fit> unaided = fit_unaided(inputs, settings);
  if (unaided && 2 * unaided->residual < refined.residual)
    refuse_lens(settings.old ? "--rig" : "--intrinsics", *unaided, 0);
  return refined;
}

/// Rolls the whole rig as camera 0's rotation tag says.
void turn_by_tag(Fit& fit) {
  const kernels::Axes upright = axes_of({0, 0, 90.0 * fit.pictures[0].quarter_turns});
  for (Camera& camera : fit.cameras) {
    camera.rotation = rotation_of(to_world(upright, axes_of(camera.rotation)));
  }
}

}  // namespace

double degrees_across(const Camera& camera) {
  const CameraModel model(camera);
  const Point& centre = camera.lens.centre;
  // A lens's picture may end inside its frame.
  const double half = (is_circular(camera) ? span_of(camera) : camera.width) / 2;
  for (int inset = 0; inset < half; ++inset) {
    if (const auto edge = unproject(model.lens(), {centre.x + half - inset, centre.y})) {
      return 2 * kernels::degrees(std::acos(edge->z));
    }
  }
  return 0;
}

Calibration calibrate(const std::vector<Footage>& inputs, const Settings& settings) {
  if (const auto same = find_duplicates(inputs)) {
    refuse("Inputs " + std::to_string(same->first) + " and " + std::to_string(same->second) +
           " both show the same image. Name each camera once.");
  }
  if (settings.old) {
    const Fit fit = fit_given_lenses(inputs, settings);
    Calibration result{*settings.old, fit.errors};
    result.rig.cameras = fit.cameras;
    return result;
  }
  const bool has_hints = !settings.model.empty() || settings.fov != 0;
  Fit fit = !settings.lenses.empty() ? fit_given_lenses(inputs, settings)
            : has_hints              ? fit_with_hints(inputs, settings)
                                     : fit_cameras(inputs, settings);
  if (!settings.level) {
    turn_by_tag(fit);
  } else if (level(fit.cameras, fit.pictures)) {
    settings.tell("Levelled the horizon by the scene's straight edges");
  } else {
    settings.tell(
        "The images show no clear horizon. The panorama follows how the cameras are "
        "mounted, and is tilted if the rig is");
  }
  return {{fit.cameras, fitting_output(fit.cameras)}, fit.errors};
}

}  // namespace seamline::calibration
