#include "gst/stitchmask/mouse_steering.h"

#include <gst/video/navigation.h>

#include <algorithm>
#include <utility>

#include "core/rig/rig_rules.h"
#include "core/stitch/view/panorama_model.h"

namespace seamline::gst {
namespace {

using kernels::Double2;

Look dragged(Look look, const Double2& pixels, const SteeredPicture& picture) {
  const Double2 step =
      framed_panorama(picture.output, look, picture.size.width, picture.size.height).step;
  const Double2 turn{kernels::degrees(pixels.x * step.x), kernels::degrees(pixels.y * step.y)};
  const double roll = kernels::radians(look.roll);
  look.yaw = std::remainder(look.yaw - turn.x * std::cos(roll) + turn.y * std::sin(roll), 360);
  // A drag stops at the poles, and does not jump if the view was set beyond one.
  const double pitch = std::remainder(look.pitch, 360);
  look.pitch = std::clamp(pitch + turn.x * std::sin(roll) + turn.y * std::cos(roll),
                          std::min(pitch, -90.0), std::max(pitch, 90.0));
  return look;
}

Look turned_about_centre(Look look, const Double2& from, const Double2& to,
                         const SteeredPicture& map) {
  const Double2 centre = framed_panorama(map.output, look, map.size.width, map.size.height).centre;
  const auto bearing = [&](const Double2& at) {
    return std::atan2(at.x - centre.x, centre.y - at.y);
  };
  look.yaw = std::remainder(look.yaw - kernels::degrees(bearing(to) - bearing(from)), 360);
  return look;
}

/// By which the wheel has been rolled upwards; 0 for any other event.
double notches_in(GstEvent* event) {
  constexpr int wheel_up = 4;  // X11 gives the wheel as buttons.
  constexpr int wheel_down = 5;
  double notches = 0;
  if (gst_navigation_event_get_type(event) == GST_NAVIGATION_EVENT_MOUSE_SCROLL) {
    gst_navigation_event_parse_mouse_scroll_event(event, nullptr, nullptr, nullptr, &notches);
  } else if (gst_navigation_event_get_type(event) == GST_NAVIGATION_EVENT_MOUSE_BUTTON_PRESS) {
    int button = 0;
    gst_navigation_event_parse_mouse_button_event(event, &button, nullptr, nullptr);
    notches = button == wheel_up ? 1 : button == wheel_down ? -1 : 0;
  }
  return std::isfinite(notches) ? notches : 0;
}

std::optional<Look> zoomed(Look look, double notches, const Output& output) {
  const kernels::Projection projection = projection_named(output.projection);
  if (notches == 0 || is_cube(projection)) return std::nullopt;
  // A projection that cannot reach its limit is of no use near it.
  const double limit = kernels::degrees(2 * widest_angle(lens_of(projection)));
  const double widest = limit < 360 ? std::round(limit) * 5 / 6 : 360;
  constexpr double narrowest = 5;
  const double fov = look.fov != 0 ? look.fov : output.fov;
  look.fov =
      std::clamp(fov * std::pow(1.1, -notches), std::min(fov, narrowest), std::max(fov, widest));
  return look;
}

}  // namespace

std::optional<double> MouseSteering::zoomed_span(GstEvent* event, const SteeredPicture& picture,
                                                 double span) {
  const double notches = notches_in(event);
  if (notches == 0 || !is_top_down(picture.output)) return std::nullopt;
  return std::clamp((span != 0 ? span : picture.output.span) * std::pow(1.1, -notches), least_span,
                    most_span);
}

std::optional<Look> MouseSteering::follow(GstEvent* event, const SteeredPicture& picture,
                                          const Look& look) {
  constexpr int first_button = 1;
  Double2 at{};
  int button = 0;
  switch (gst_navigation_event_get_type(event)) {
    case GST_NAVIGATION_EVENT_MOUSE_BUTTON_PRESS:
      gst_navigation_event_parse_mouse_button_event(event, &button, &at.x, &at.y);
      if (button == first_button && std::isfinite(at.x + at.y)) grip_ = at;
      return zoomed(look, notches_in(event), picture.output);
    case GST_NAVIGATION_EVENT_MOUSE_BUTTON_RELEASE:
      gst_navigation_event_parse_mouse_button_event(event, &button, nullptr, nullptr);
      if (button == first_button) grip_.reset();
      return std::nullopt;
    case GST_NAVIGATION_EVENT_MOUSE_MOVE:
      gst_navigation_event_parse_mouse_move_event(event, &at.x, &at.y);
      if (!grip_ || !std::isfinite(at.x + at.y)) return std::nullopt;
      if (is_top_down(picture.output))
        return turned_about_centre(look, std::exchange(*grip_, at), at, picture);
      return dragged(look, at - std::exchange(*grip_, at), picture);
    case GST_NAVIGATION_EVENT_MOUSE_SCROLL: return zoomed(look, notches_in(event), picture.output);
    default: return std::nullopt;
  }
}

}  // namespace seamline::gst
