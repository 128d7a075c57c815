// Opens stitchsrc's cameras, and links them to its stitchmask and its audio pad.
#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <string>
#include <vector>

#include "gst/input/media_input.h"
#include "gst/stitchsrc/persistent_sources.h"
#include "gst/stitchsrc/reconnecting_source.h"

namespace seamline::gst {

/// The functions that are not const need the bin's state lock.
class CameraInputs {
 public:
  struct Settings {
    std::vector<std::string> uris;
    int audio_camera = 0;
    unsigned latency_ms = 200;
    bool is_live = false;
    bool ntp_sync = false;
    std::uint64_t reconnect_timeout = 3 * GST_SECOND / 2;
  };

  /// `audio` is a ghost pad of the bin. `set_up_source` gets each new source element.
  CameraInputs(GstBin* bin, GstElement* stitch, GstPad* audio,
               std::function<void(GstElement*)> set_up_source);

  /// False if the stitcher does not start, which has then said why.
  bool start(Settings settings);
  void stop();
  /// True while the bin takes its children to PAUSED.
  void set_starting(bool starting) { starting_ = starting; }
  /// These two are for live cameras, which are connected only while the bin plays.
  void connect();
  void disconnect();

  /// Takes up a change of the URIs: in the pads while stopped, and in the cameras while live.
  void follow_uris(const Settings& settings);
  void expect_early_end();

  /// Whether it has started, and is live.
  [[nodiscard]] bool is_live() const { return is_live_; }
  /// Sends the event from every live source. False if one refuses it.
  bool send_downstream(GstEvent* event) const { return sources_.send_downstream(event); }

 private:
  [[nodiscard]] GstElement* element() const { return GST_ELEMENT(bin_); }
  void match_pads(std::size_t count);
  void change_cameras(Settings wanted);
  void set_up(GstElement* source) const;
  [[nodiscard]] MediaInput::Options input_options(int camera) const;
  [[nodiscard]] std::int64_t time_offset(int camera) const;
  void add_recording(int camera, bool heard);
  GstElement* add_live_sound();
  void add_live_camera(int camera, bool heard);

  GstBin* bin_;
  GstElement* stitch_;
  GstPad* audio_;
  std::function<void(GstElement*)> set_up_source_;
  std::atomic<bool> starting_ = false;
  std::atomic<bool> is_live_ = false;

  /// What the streams read of the rest stays as it is while they run.
  std::vector<Owned<GstPad>> inputs_;
  Settings running_;  ///< No URIs while stopped.
  std::list<MediaInput> recordings_;
  PersistentSources sources_;
  std::vector<ReconnectingSource::Options> cameras_;
  std::list<ReconnectingSource> feeds_;
};

}  // namespace seamline::gst
