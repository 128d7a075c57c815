// A hardware decoder that fails, in the ways that NVIDIA's do.
#include <algorithm>
#include <atomic>
#include <numeric>

#include "gst/gobject/element_type.h"
#include "gst/input/wiring.h"
#include "tests/elements/harness.h"
#include "tests/elements/numbered_clip.h"

namespace seamline::test {
namespace {

enum class HardwareFault {
  none,
  does_not_open,
  not_negotiated,  ///< For a size or a profile that the card lacks. It posts nothing.
  error_later,     ///< Likewise, in the middle of a group of pictures.
  error_message,
  silence,
  gives_444,   ///< In CUDA memory, which no converter here reads.
  early_caps,  ///< No fault: from 1.24 it takes any form, and announces its frames at once.
};

/// Like nvh264dec of 1.22, it takes only byte streams, ties with FFmpeg's decoder in rank, flags
/// no damaged frames, tells no range, and takes durations from the headers.
class MockDecoder {
 public:
  using Instance = GstBin;
  using Class = GstBinClass;
  using Type = gst::ElementType<MockDecoder>;

  static inline std::atomic<HardwareFault> fault;
  static inline std::atomic<int> opened;
  static inline std::atomic<int> frames;

  static void install(HardwareFault first_fault) {
    fault = first_fault;
    opened = frames = 0;
    gst_element_register(nullptr, "mockh264dec", GST_RANK_PRIMARY,
                         Type::get(GST_TYPE_BIN, "MockDecoder"));
  }

  static void class_init(Class* klass) {
    auto* element = GST_ELEMENT_CLASS(klass);
    gst_element_class_set_static_metadata(element, "Mock", "Codec/Decoder/Video/Hardware", "Mock",
                                          "Mock");
    const auto add = [&](const char* name, GstPadDirection direction, const char* caps) {
      gst_element_class_add_pad_template(
          element, gst_pad_template_new(name, direction, GST_PAD_ALWAYS,
                                        adopt(gst_caps_from_string(caps)).get()));
    };
    add("sink", GST_PAD_SINK, input_caps());
    add("src", GST_PAD_SRC, "video/x-raw(ANY)");
    element->change_state = [](GstElement* self, GstStateChange change) {
      if (change == GST_STATE_CHANGE_NULL_TO_READY) {
        ++opened;
        if (fault == HardwareFault::does_not_open) return GST_STATE_CHANGE_FAILURE;
      }
      return Type::parent<GstElementClass>()->change_state(self, change);
    };
  }

  explicit MockDecoder(Instance* bin) : element_(GST_ELEMENT(bin)) {
    GstElement* form = gst::add_element(bin, "capsfilter");
    gst::set_if_present(form, "caps", input_caps());
    GstElement* software = gst::add_element(bin, "avdec_h264");
    gst_element_link(form, software);
    GstPad* sink = gst_ghost_pad_new("sink", gst::static_pad(form, "sink"));
    GstPad* source = gst_ghost_pad_new("src", gst::static_pad(software, "src"));
    gst_element_add_pad(element_, sink);
    gst_element_add_pad(element_, source);
    gst::add_probe(sink, GST_PAD_PROBE_TYPE_BUFFER,
                   [this](GstPad*, GstPadProbeInfo* info) { return take_packet(info); });
    gst::add_probe(sink, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM,
                   [source](GstPad*, GstPadProbeInfo* info) { return take_event(info, source); });
    gst::add_probe(source, GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM, give);
    gst::edit_caps(source,
                   [](GstStructure* format) { gst_structure_remove_field(format, "colorimetry"); });
  }

 private:
  static const char* input_caps() {
    return fault == HardwareFault::early_caps
               ? "video/x-h264, alignment=au"
               : "video/x-h264, stream-format=byte-stream, alignment=au";
  }

  GstPadProbeReturn take_packet(GstPadProbeInfo* info) {
    const bool is_late = ++packets_ > 17;
    if (fault == HardwareFault::silence) return GST_PAD_PROBE_DROP;
    if (fault == HardwareFault::error_message && is_late) {
      GST_ELEMENT_ERROR(element_, STREAM, DECODE, (nullptr), (nullptr));
    } else if (fault != HardwareFault::not_negotiated &&
               !(fault == HardwareFault::error_later && is_late)) {
      return GST_PAD_PROBE_OK;
    }
    gst_buffer_unref(GST_PAD_PROBE_INFO_BUFFER(info));
    GST_PAD_PROBE_INFO_FLOW_RETURN(info) = is_late ? GST_FLOW_ERROR : GST_FLOW_NOT_NEGOTIATED;
    return GST_PAD_PROBE_HANDLED;
  }

  static GstPadProbeReturn take_event(GstPadProbeInfo* info, GstPad* source) {
    if (fault == HardwareFault::early_caps && GST_EVENT_TYPE(info->data) == GST_EVENT_CAPS) {
      const auto caps = adopt(
          gst_caps_from_string("video/x-raw, format=I420, width=160, height=96, framerate=30/1, "
                               "interlace-mode=progressive, pixel-aspect-ratio=1/1"));
      gst_pad_push_event(source, gst_event_new_stream_start("early"));
      gst_pad_push_event(source, gst_event_new_caps(caps.get()));
    }
    return GST_PAD_PROBE_OK;
  }

  static GstPadProbeReturn give(GstPad* pad, GstPadProbeInfo* info) {
    if (GST_IS_BUFFER(info->data)) {
      GST_BUFFER_FLAG_UNSET(gst::writable_buffer(info), GST_BUFFER_FLAG_CORRUPTED);
      GST_BUFFER_DURATION(info->data) = GST_SECOND / 10;
      ++frames;
    } else if (fault == HardwareFault::gives_444 && GST_EVENT_TYPE(info->data) == GST_EVENT_CAPS) {
      const auto caps = adopt(gst_caps_from_string(
          "video/x-raw(memory:CUDAMemory), format=Y444, width=160, height=96, framerate=30/1"));
      gst::replace_event(info, gst_event_new_caps(caps.get()));
    } else if (fault == HardwareFault::early_caps && GST_EVENT_TYPE(info->data) == GST_EVENT_CAPS &&
               gst_pad_has_current_caps(GST_PAD_PEER(pad))) {
      return GST_PAD_PROBE_DROP;
    }
    return GST_PAD_PROBE_OK;
  }

  GstElement* element_;
  int packets_ = 0;
};

Obstacle needs_mock_to_be_first() {
  return needs({needs_clips(),
                needs_element("nvh264dec").empty() ? "the test is for a machine with no GPU" : ""});
}

const std::string short_groups =
    "-c:v libx264 -preset ultrafast -crf 8 -pix_fmt yuv420p -bf 2 -g 12";

struct LiveClip : ClipPipeline {
  explicit LiveClip(const fs::path& file) : ClipPipeline(file) { set("s", "is-live", "true"); }
};

PLAIN_TEST(decoders, hardware_comes_first_and_gets_the_form_that_it_takes,
           needs_mock_to_be_first()) {
  const Scratch scratch;
  MockDecoder::install(HardwareFault::none);
  expect_read_as_by_ffmpeg(write_clip(scratch / "clip.mp4", {short_groups}));
  fail_unless_equals_int(MockDecoder::frames, 30);
}

void expect_full_range_to_be_kept(HardwareFault habit) {
  const Scratch scratch;
  for (const char* name : {"clip.mp4", "clip.ts"}) {
    MockDecoder::install(habit);
    expect_read_as_by_ffmpeg(write_clip(scratch / name, {short_groups + " -pix_fmt yuvj420p"}));
    fail_unless_equals_int(MockDecoder::frames, 30);
  }
}

PLAIN_TEST(decoders, a_range_that_only_the_bitstream_states_is_kept, needs_mock_to_be_first()) {
  expect_full_range_to_be_kept(HardwareFault::none);
}

PLAIN_TEST(decoders, a_range_is_kept_if_caps_come_before_any_packet, needs_mock_to_be_first()) {
  expect_full_range_to_be_kept(HardwareFault::early_caps);
}

PLAIN_TEST(decoders, software_takes_over_and_no_frame_is_lost, needs_mock_to_be_first()) {
  const Scratch scratch;
  const fs::path file = write_clip(scratch / "clip.mp4", {short_groups, "30", 90, 3});
  const fs::path brief = write_clip(scratch / "brief.mkv", {short_groups});
  for (const HardwareFault fault :
       {HardwareFault::does_not_open, HardwareFault::not_negotiated, HardwareFault::error_later,
        HardwareFault::error_message, HardwareFault::silence, HardwareFault::gives_444}) {
    MockDecoder::install(fault);
    assert_text(expect_read_as_by_ffmpeg(file).warnings, "");
    expect_read_as_by_ffmpeg(brief);
    fail_unless_equals_int(MockDecoder::opened, 2);
  }
}

PLAIN_TEST(decoders, software_takes_over_at_a_key_frame_that_is_no_idr, needs_mock_to_be_first()) {
  const Scratch scratch;
  for (const char* name : {"clip.mp4", "clip.ts"}) {
    MockDecoder::install(HardwareFault::error_later);
    expect_read_as_by_ffmpeg(
        write_clip(scratch / name, {short_groups + " -x264-params open-gop=1", "30", 60, 2}));
    fail_unless(MockDecoder::frames > 12);
  }
}

PLAIN_TEST(decoders, hardware_that_failed_on_air_is_tried_again_at_the_next_connection,
           needs_mock_to_be_first()) {
  const Scratch scratch;
  MockDecoder::install(HardwareFault::not_negotiated);
  LiveClip pipeline(write_clip(scratch / "clip.mp4", {short_groups}));
  pipeline.pull();
  fail_unless_equals_int(MockDecoder::frames, 0);
  MockDecoder::fault = HardwareFault::none;
  while (MockDecoder::frames == 0) pipeline.pull();
  assert_text(pipeline.warnings(), "");
}

PLAIN_TEST(decoders, a_camera_waits_for_a_key_frame_even_if_its_decoder_flags_no_damage,
           needs_mock_to_be_first()) {
  const Scratch scratch;
  MockDecoder::install(HardwareFault::none);
  const fs::path whole = write_clip(scratch / "whole.mkv", {short_groups + " -bf 0"});
  LiveClip pipeline(run_ffmpeg("-i INPUT -ss 0.1 -c copy -copyinkf", scratch / "cut.mkv", whole));
  const ClipFrame first = frame_in(pipeline.pull());
  fail_unless(first.number >= 12 && first.colours[9] > 240, "frame %d", first.number);
  fail_unless(MockDecoder::frames > 0);
}

}  // namespace
}  // namespace seamline::test
