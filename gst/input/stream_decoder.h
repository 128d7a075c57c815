#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <string>

#include "gst/input/decoder_choice.h"
#include "gst/input/open_gop.h"
#include "gst/input/skipped_times.h"
#include "gst/input/stage.h"

namespace seamline::gst {

/// Decodes one stream. A decoder that fails gives way to the next, which gets the packets again
/// from the last key frame, so that no frame is lost or doubled.
class StreamDecoder : public Stage {
 public:
  /// `failed` is told why the last decoder failed, or that there is none.
  StreamDecoder(GstBin* parent, const char* name, bool hardware,
                std::function<void(const std::string& reason)> failed);

  /// Whether downstream has said that it wants no more.
  [[nodiscard]] bool is_refused() const { return refused_; }

 private:
  GstFlowReturn take_buffer(Owned<GstBuffer> packet) override;
  bool take_event(Owned<GstEvent> event) override;
  void finish() override;
  bool take_error(GstMessage* error) override;

  void choose(GstBuffer* packet);
  bool start_next(GstBuffer* first_packet);
  GstFlowReturn decode(GstBuffer* packet);
  GstFlowReturn fall_back();
  [[nodiscard]] bool has_failed(GstFlowReturn flow) const;
  void remember(GstBuffer* packet);
  void forget();
  GstPadProbeReturn note_frame(const GstBuffer* frame);
  void restore_duration(GstPadProbeInfo* frame);
  void find_colorimetry(GstCaps* caps, GstBuffer* packet);

  bool hardware_;
  std::function<void(const std::string&)> failed_;
  std::vector<DecoderChoice> choices_;
  std::size_t next_choice_ = 0;
  bool chosen_ = false;
  bool given_up_ = false;
  bool is_video_ = false;
  OpenGopStart open_gop_;
  std::atomic<bool> in_hardware_ = false;
  std::atomic<bool> can_flush_ = false;
  std::atomic<bool> refused_ = false;

  std::deque<Owned<GstBuffer>> history_;  ///< From a key frame that has come out.
  gsize history_bytes_ = 0;
  /// Some decoders have a thread of their own for these.
  std::atomic<bool> has_error_ = false;
  std::atomic<bool> has_frames_ = false;
  std::atomic<GstClockTime> last_frame_ = GST_CLOCK_TIME_NONE;
  std::atomic<GstClockTime> doubled_until_ = GST_CLOCK_TIME_NONE;
  std::atomic<GstBuffer*> packet_to_stamp_from_ = nullptr;  ///< While it is decoded.
  std::size_t unanswered_ = 0;  ///< Packets in the segment, before the decoder's first frame.
  SkippedTimes skipped_times_;

  /// What a decoder gets wrong. The mutex guards all of it.
  std::mutex mutex_;
  std::map<GstClockTime, GstClockTime> durations_;  ///< Of the latest packets, by timestamp.
  std::string colorimetry_;                         ///< Empty to keep the decoder's.
};

}  // namespace seamline::gst
