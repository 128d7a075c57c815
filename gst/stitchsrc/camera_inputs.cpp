#include "gst/stitchsrc/camera_inputs.h"

#include <algorithm>
#include <utility>

#include "core/runtime/arguments.h"
#include "gst/gobject/errors.h"
#include "gst/input/video_tracks.h"
#include "gst/input/wiring.h"
#include "gst/stitchmask/camera_pad.h"
#include "gst/stitchmask/element.h"
#include "seamline/rig.h"

namespace seamline::gst {
namespace {

void check_cameras(const CameraInputs::Settings& settings, bool sound) {
  const int count = static_cast<int>(settings.uris.size());
  if (count == 0) refuse("There are no cameras: set the property 'uris'");
  if (count > max_cameras) {
    refuse("There are " + std::to_string(count) + " URIs, past the limit of " +
           std::to_string(max_cameras) + " cameras");
  }
  if (sound && settings.audio_camera >= count) {
    refuse("audio-camera is " + std::to_string(settings.audio_camera) +
           ", and the last camera is " + std::to_string(count - 1));
  }
  for (int camera = 0; camera < count; ++camera) {
    const std::string name = "Camera " + std::to_string(camera);
    if (settings.uris[camera].empty()) refuse(name + " has an empty URI");
    Location(settings.uris[camera]).check_scheme(name);
  }
}

}  // namespace

CameraInputs::CameraInputs(GstBin* bin, GstElement* stitch, GstPad* audio,
                           std::function<void(GstElement*)> set_up_source)
    : bin_(bin),
      stitch_(stitch),
      audio_(audio),
      set_up_source_(std::move(set_up_source)),
      sources_(bin) {}

void CameraInputs::follow_uris(const Settings& settings) {
  if (running_.uris.empty()) match_pads(settings.uris.size());
  try {
    if (running_.is_live) change_cameras(settings);
  } catch (const std::exception& error) {
    post_warning(element(), error.what() + std::string(". The old cameras stay"));
  }
}

/// The pads are there as soon as the URIs are, so that their properties can be set.
void CameraInputs::match_pads(std::size_t count) {
  while (inputs_.size() > count) {
    gst_element_release_request_pad(stitch_, inputs_.back().get());
    inputs_.pop_back();
  }
  while (inputs_.size() < std::min<std::size_t>(count, max_cameras)) {
    const std::string name = "sink_" + std::to_string(inputs_.size());
    GstPad* pad = gst_element_get_static_pad(stitch_, name.c_str());
    inputs_.emplace_back(pad != nullptr ? pad
                                        : gst_element_request_pad_simple(stitch_, name.c_str()));
  }
}

/// Connects each camera whose URI is new, and leaves the others on air.
void CameraInputs::change_cameras(Settings wanted) {
  check_cameras(wanted, false);
  if (wanted.uris.size() < running_.uris.size()) wanted.uris = split_into_tracks(wanted.uris);
  if (wanted.uris.size() != running_.uris.size())
    refuse("The number of cameras cannot change on air");
  for (int camera = 0; camera < std::ssize(cameras_); ++camera) {
    if (running_.uris[camera] == wanted.uris[camera]) continue;
    running_.uris[camera] = wanted.uris[camera];
    cameras_[camera].input = input_options(camera);
    if (!feeds_.empty())
      feeds_.emplace(feeds_.erase(std::next(feeds_.begin(), camera)), bin_, cameras_[camera]);
  }
}

bool CameraInputs::start(Settings settings) {
  stop();
  const bool sound = gst_pad_is_linked(audio_);
  check_cameras(settings, false);
  settings.is_live = settings.is_live || any_is_live(settings.uris);
  running_ = std::move(settings);
  match_pads(running_.uris.size());
  if (gst_element_set_state(stitch_, GST_STATE_PAUSED) == GST_STATE_CHANGE_FAILURE) return false;
  if (stitch_mask_input_count(stitch_) > std::ssize(running_.uris))
    running_.uris = split_into_tracks(running_.uris);
  check_cameras(running_, sound);
  match_pads(running_.uris.size());

  for (int camera = 0; camera < std::ssize(inputs_); ++camera) {
    const bool heard = sound && camera == running_.audio_camera;
    if (running_.is_live) {
      add_live_camera(camera, heard);
    } else {
      add_recording(camera, heard);
    }
  }
  is_live_ = running_.is_live;
  return true;
}

void CameraInputs::stop() {
  disconnect();
  is_live_ = false;
  gst_ghost_pad_set_target(GST_GHOST_PAD(audio_), nullptr);
  recordings_.clear();
  cameras_.clear();
  sources_.clear();
  if (GST_STATE(stitch_) > GST_STATE_READY) gst_element_set_state(stitch_, GST_STATE_READY);
  running_ = {};
}

void CameraInputs::set_up(GstElement* source) const {
  if (running_.ntp_sync) {
    set_if_present(source, "ntp-sync", "true");
    set_if_present(source, "buffer-mode", "synced");
  }
  set_up_source_(source);
}

MediaInput::Options CameraInputs::input_options(int camera) const {
  const Location location(running_.uris[camera]);
  return {.name = "camera" + std::to_string(camera),
          .location = location,
          .latency_ms = running_.latency_ms,
          .set_up_source = [this](GstElement* source) { set_up(source); },
          .warn =
              [this, name = location.camera_name(camera)](const std::string& predicate) {
                post_warning(element(), name + " " + predicate);
              }};
}

std::int64_t CameraInputs::time_offset(int camera) const {
  return stitch_mask_time_offset(stitch_, inputs_[camera].get());
}

void CameraInputs::add_recording(int camera, bool heard) {
  MediaInput::Options options = input_options(camera);
  const std::string name = options.location.camera_name(camera);
  options.sound = heard;
  options.found_rate = [=, this](FrameRate rate) {
    CameraPad::Type::of(inputs_[camera].get()).expect_rate(rate.frames, rate.seconds);
    if (heard) gst_pad_set_offset(audio_, time_offset(camera));
  };
  options.failed = [=, this](const MediaInput::Failure& failure) {
    // The bin is about to stop its other children, and a paused sink may be holding up the sound.
    if (starting_) gst_pad_push_event(audio_, gst_event_new_flush_start());
    gst_element_message_full(element(), GST_MESSAGE_ERROR, failure.domain, failure.code,
                             g_utf8_make_valid((name + ": " + failure.reason).c_str(), -1),
                             g_strdup(failure.details.c_str()), __FILE__, GST_FUNCTION, __LINE__);
  };
  try {
    recordings_.emplace_back(bin_, std::move(options));
  } catch (const std::runtime_error& error) {
    throw Error(Error::Kind::file, name + ": " + error.what());
  }
  const MediaInput& input = recordings_.back();
  gst_pad_link_full(input.video(), inputs_[camera].get(), GST_PAD_LINK_CHECK_NOTHING);
  if (!heard) return;
  gst_ghost_pad_set_target(GST_GHOST_PAD(audio_), input.audio());
  gst_pad_set_offset(audio_, time_offset(camera));
  add_probe(input.audio(), GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM,
            [=, this](GstPad*, GstPadProbeInfo* info) {
              // A muxer would write them out, and they may say where the recording was made.
              if (GST_EVENT_TYPE(info->data) == GST_EVENT_TAG) return GST_PAD_PROBE_DROP;
              // A seek makes up for some of the offset.
              if (GST_EVENT_TYPE(info->data) == GST_EVENT_SEGMENT)
                gst_pad_set_offset(audio_, time_offset(camera));
              return GST_PAD_PROBE_OK;
            });
}

/// Returns the appsrc that takes the camera's sound.
GstElement* CameraInputs::add_live_sound() {
  const auto [source, output] = sources_.add_sound(
      running_.latency_ms * GST_MSECOND, adopt(gst_pad_peer_query_caps(audio_, nullptr)).get());
  // Servers and players would take a stream that opens with sound alone for one with no video.
  const auto await_picture = [](GstPad*, GstPadProbeInfo*, gpointer stitch) {
    return stitch_mask_is_on_air(GST_ELEMENT(stitch)) ? GST_PAD_PROBE_REMOVE : GST_PAD_PROBE_DROP;
  };
  gst_pad_add_probe(output.get(), GST_PAD_PROBE_TYPE_BUFFER, await_picture, stitch_, nullptr);
  gst_ghost_pad_set_target(GST_GHOST_PAD(audio_), output.get());
  gst_pad_set_offset(audio_, 0);
  return source;
}

void CameraInputs::add_live_camera(int camera, bool heard) {
  GstElement* video = sources_.add_source(running_.latency_ms * GST_MSECOND);
  gst_pad_link_full(static_pad(video, "src"), inputs_[camera].get(), GST_PAD_LINK_CHECK_NOTHING);
  cameras_.push_back({camera, input_options(camera), video, heard ? add_live_sound() : nullptr,
                      running_.reconnect_timeout, [=, this] { return time_offset(camera); }});
}

void CameraInputs::connect() {
  if (!feeds_.empty()) return;
  for (const ReconnectingSource::Options& camera : cameras_) feeds_.emplace_back(bin_, camera);
}

void CameraInputs::disconnect() {
  for (ReconnectingSource& feed : feeds_) feed.hang_up();
  feeds_.clear();
}

void CameraInputs::expect_early_end() {
  for (MediaInput& recording : recordings_) recording.expect_early_end();
}

}  // namespace seamline::gst
