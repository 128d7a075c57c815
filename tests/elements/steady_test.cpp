// stitchmask's properties, messages and meta for a rig that moves.
#include <gst/app/gstappsrc.h>

#include <iostream>

#include "tests/elements/harness.h"
#include "tests/elements/stitching.h"
#include "tests/support/moving_rig.h"

namespace seamline::test {
namespace {

constexpr const char* swaying_rig =
    R"({"version": 1, "output": {"size": [400, 160], "fov": 160}, "cameras": [
    {"size": [320, 240], "lens": {"model": "equidistant", "fov": 100}, "rotation": {"yaw": -35}},
    {"size": [320, 240], "lens": {"model": "equidistant", "fov": 100}, "rotation": {"yaw": 35}}]})";

/// Two cameras at 10 frames a second, frame by frame.
struct Mast {
  explicit Mast(const std::string& properties) : pipeline(description(properties)) {
    pipeline.set("s", "rig-data", swaying_rig);
    pipeline.play();
  }

  static std::string description(const std::string& properties) {
    const std::string camera =
        " format=time caps=video/x-raw,format=NV12,width=320,height=240,framerate=10/1 ! s.";
    return "stitchmask name=s " + properties +
           " ! video/x-raw,format=RGBA ! appsink name=out sync=false async=false" +
           " appsrc name=c0" + camera + "sink_0 appsrc name=c1" + camera + "sink_1";
  }

  Sample show(const Axes& pose = unturned) {
    rig.film(pose, [&](int, const Double3& ray, const Double3&) { return scene(ray); });
    for (int camera = 0; camera < 2; ++camera) {
      GstBuffer* frame = gst_buffer_new_allocate(nullptr, 320 * 360, nullptr);
      gst_buffer_memset(frame, 0, 128, 320 * 360);
      for (int y = 0; y < 240; ++y)
        gst_buffer_fill(frame, 320 * y, rig.frames[camera].view().planes[0].row(y), 320);
      frame->pts = frames * (frame->duration = GST_SECOND / 10);
      gst_app_src_push_buffer(GST_APP_SRC(pipeline.element("c" + std::to_string(camera))), frame);
    }
    ++frames;
    return pipeline.pull();
  }

  std::vector<const GstStructure*> alarms() {
    std::vector<const GstStructure*> found;
    for (GstMessage* message : pipeline.messages(GST_MESSAGE_ELEMENT)) {
      if (gst_message_has_name(message, "stitchmask-alignment"))
        found.push_back(gst_message_get_structure(message));
    }
    return found;
  }

  Pipeline pipeline;
  MovingRig rig{parse_rig(swaying_rig)};
  PaintedSphere scene{3};
  int frames = 0;
};

BACKEND_TEST(steady_element, a_locked_view_holds_through_a_change_of_settings) {
  Mast mast("stabilize=lock projection=rectilinear fov=60 yaw=20");
  const Sample first = mast.show();
  for (int n = 1; n < 6; ++n) {
    if (n == 3) mast.pipeline.set("s", "blend", "none");
    const Sample frame = mast.show(axes_of({-0.7 * n, 0.5 * n, 0.3 * n}));
    fail_unless(rgba_psnr(frame, first) > 38, "frame %d: %g dB", n, rgba_psnr(frame, first));
    fail_unless(std::abs(frame.view_number("pose-pitch") - 0.5 * n) < 0.02);
    fail_unless(frame.view_number("yaw") == 20);
  }
  mast.pipeline.set("s", "stabilize", "off");
  fail_unless(rgba_psnr(mast.show(axes_of({3})), first) < 26);
  mast.pipeline.set("s", "pose-yaw", "3");
  fail_unless(rgba_psnr(mast.show(axes_of({3})), first) > 38);
  fail_unless(mast.alarms().empty());
}

BACKEND_TEST(steady_element, a_knock_is_reported_and_turned_back) {
  for (const std::string mode : {"", "recalibrate=auto", "recalibrate=off"}) {
    Mast mast(mode + " crop=auto");
    const Sample first = mast.show();
    for (int n = 0; n < 6; ++n) mast.show();
    const double before = rgba_psnr(mast.show(), first);
    mast.rig.knocks[0] = axes_of({-2.4, 0, 0.3});
    for (int n = 0; n < 20; ++n) mast.show();
    const std::vector<const GstStructure*> alarms = mast.alarms();
    fail_unless_equals_int(alarms.size(), mode.ends_with("off") ? 0 : 1);
    if (alarms.empty()) continue;
    int camera = -1;
    double degrees = 0;
    gst_structure_get(alarms[0], "camera", G_TYPE_INT, &camera, "degrees", G_TYPE_DOUBLE, &degrees,
                      nullptr);
    fail_unless(camera == 0 && std::abs(degrees - 2.42) < 0.05, "camera %d by %g", camera, degrees);
    assert_contains(mast.pipeline.warnings(), "Camera 0 has moved, and points 2.4 degrees");
    gchar* text = nullptr;
    g_object_get(mast.pipeline.element("s"), "corrected-rig", &text, nullptr);
    const Rig corrected = parse_rig(gst::take_string(text));
    fail_unless(std::abs(corrected.cameras[0].rotation.yaw + 37.4) < 0.05 &&
                corrected.cameras[1].rotation.yaw == 35);

    // The knock has taken a little of the left edge away.
    const auto inner_psnr = [&](const Sample& frame) {
      const std::vector<std::uint8_t> now = frame.plane();
      const std::vector<std::uint8_t> was = first.plane();
      const int width = frame.info().width;
      double squares = 0;
      double count = 0;
      for (int y = 6; y < frame.info().height - 6; ++y) {
        for (int i = 4 * (y * width + 12); i < 4 * (y + 1) * width; i += 4, ++count)
          squares += std::pow(now[i] - was[i], 2);
      }
      return 10 * std::log10(255 * 255 * count / squares);
    };
    const double after = inner_psnr(mast.show());
    std::cout << "figure: " << before << " dB before a knock, and " << after << " after with '"
              << mode << "'\n"
              << std::flush;
    fail_unless(mode.empty() ? after < 30 : after > before - 3);
  }
}

}  // namespace
}  // namespace seamline::test
