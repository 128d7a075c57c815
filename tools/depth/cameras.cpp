#include "tools/depth/cameras.h"

#include "gst/input/wiring.h"
#include "seamline/error.h"
#include "tools/output/elements.h"

namespace seamline::depth {
namespace {

/// A stream that is joined between key frames decodes to rubbish until the next, if one comes.
void skip_to_key_frame(GstPad* frames) {
  constexpr int most_frames = 300;
  gst::add_probe(
      frames, GST_PAD_PROBE_TYPE_BUFFER,
      [skipped = std::make_shared<int>()](GstPad*, GstPadProbeInfo* info) {
        const bool is_rubbish = GST_BUFFER_FLAG_IS_SET(info->data, GST_BUFFER_FLAG_CORRUPTED);
        return is_rubbish && ++*skipped < most_frames ? GST_PAD_PROBE_DROP : GST_PAD_PROBE_REMOVE;
      });
}

void post_about(GstElement* stereo, GstMessageType type, const std::string& text) {
  gst_element_message_full(stereo, type, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_READ,
                           g_utf8_make_valid(text.c_str(), -1), nullptr, __FILE__, GST_FUNCTION,
                           __LINE__);
}

}  // namespace

void Cameras::add(GstElement* stereo, const std::vector<std::string>& cameras) {
  pipeline_.reset(gst_object_get_parent(GST_OBJECT(stereo)));
  for (std::size_t side = 0; side < cameras.size(); ++side) {
    const gst::Location location(cameras[side]);
    const std::string name = location.camera_name(side);
    location.check_scheme(name);
    names_.push_back(name);
    const char* pad = side == 0 ? "left" : "right";
    gst::MediaInput::Options options{
        .name = pad,
        .location = location,
        .camera = !location.is_recording(),
        .warn =
            [=](const std::string& predicate) {
              post_about(stereo, GST_MESSAGE_WARNING, (name + ' ').append(predicate));
            },
        .failed =
            [=](const gst::MediaInput::Failure& failure) {
              post_about(stereo, GST_MESSAGE_ERROR, name + ": " + failure.reason);
            }};
    try {
      inputs_.emplace_back(GST_BIN(GST_ELEMENT_PARENT(stereo)), std::move(options));
    } catch (const std::runtime_error& error) {
      throw Error(Error::Kind::file, name + ": " + error.what());
    }
    GstPad* frames = inputs_.back().video();
    gst_pad_link_full(frames, gst::static_pad(stereo, pad), GST_PAD_LINK_CHECK_NOTHING);
    if (location.is_recording()) continue;
    skip_to_key_frame(frames);
    watch_for_end(frames, static_cast<int>(side));
  }
}

void Cameras::watch_for_end(GstPad* frames, int side) {
  gst::add_probe(frames, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM,
                 [this, side](GstPad*, GstPadProbeInfo* info) {
                   if (int none = -1; output::is_event(info, GST_EVENT_EOS))
                     first_to_end_.compare_exchange_strong(none, side);
                   return GST_PAD_PROBE_OK;
                 });
}

std::string Cameras::first_to_end() const {
  const int side = first_to_end_;
  return side < 0 ? "" : names_[side];
}

void Cameras::expect_both_in_one(GstElement* stereo, RectifiedRig rig) const {
  const auto check = [stereo, rig = std::move(rig)](GstPad*, GstPadProbeInfo* info) {
    const GstCaps* caps = gst::caps_in(GST_PAD_PROBE_INFO_EVENT(info));
    if (caps == nullptr) return GST_PAD_PROBE_OK;
    Size frame{};
    gst_structure_get(gst_caps_get_structure(caps, 0), "width", G_TYPE_INT, &frame.width, "height",
                      G_TYPE_INT, &frame.height, nullptr);
    try {
      lay_out(rig, frame);
    } catch (const Error& error) {
      post_about(stereo, GST_MESSAGE_ERROR, error.what());
    }
    return GST_PAD_PROBE_REMOVE;
  };
  gst::add_probe(inputs_.front().video(), GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, check);
}

}  // namespace seamline::depth
