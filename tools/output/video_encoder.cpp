#include "tools/output/video_encoder.h"

#include <atomic>
#include <mutex>

#include "core/runtime/arguments.h"
#include "gst/caps/colorimetry.h"
#include "gst/input/wiring.h"
#include "tools/output/encoder_chain.h"
#include "tools/output/encoder_choice.h"
#include "tools/output/mastering_metadata.h"

namespace seamline::output {
namespace {

constexpr const char* note_name = "seamline-encoder";

/// The cameras' primaries and transfer, with the matrix that players expect of them. Ordinary video
/// gets limited range, since a player may ignore its labels.
GstVideoColorimetry for_players(GstVideoColorimetry colorimetry) {
  if (colorimetry.primaries == GST_VIDEO_COLOR_PRIMARIES_UNKNOWN) {
    colorimetry.primaries = colorimetry.matrix == GST_VIDEO_COLOR_MATRIX_BT2020
                                ? GST_VIDEO_COLOR_PRIMARIES_BT2020
                                : GST_VIDEO_COLOR_PRIMARIES_BT709;
  }
  if (colorimetry.transfer == GST_VIDEO_TRANSFER_UNKNOWN) {
    colorimetry.transfer = GST_VIDEO_TRANSFER_BT709;
  }
  if (!gst::is_hdr_or_wide_gamut(colorimetry) ||
      colorimetry.range == GST_VIDEO_COLOR_RANGE_UNKNOWN) {
    colorimetry.range = GST_VIDEO_COLOR_RANGE_16_235;
  }
  colorimetry.matrix = gst::usual_matrix(colorimetry.primaries);
  return colorimetry;
}

/// Fills the bin once the video is known. Until then the bin's pads lead through `tail_` alone.
class LateEncoder {
 public:
  LateEncoder(GstElement* bin, const EncoderSettings& settings) : bin_(bin), chooser_(settings) {
    const EncoderChoice likely = chooser_.choose({});
    likely_caps_ = chain_caps({likely.encoder, likely.deep}, settings);
    tail_ = gst_element_factory_make("identity", nullptr);
    gst_bin_add(GST_BIN(bin_), tail_);
    sink_ = gst_ghost_pad_new("sink", gst::static_pad(tail_, "sink"));
    gst_element_add_pad(bin_, sink_);
    GstPad* source = gst_ghost_pad_new("src", gst::static_pad(tail_, "src"));
    gst_element_add_pad(bin_, source);
    if (settings.container == ".mkv" || settings.container == ".webm") {
      correct_luminance_for_matroska(source);
    }
    gst_pad_set_query_function(
        source, [](GstPad* pad, GstObject* parent, GstQuery* query) -> gboolean {
          if (of(parent).filled_ || query->type != GST_QUERY_CAPS) {
            return gst_pad_query_default(pad, parent, query);
          }
          // The raw caps from upstream would keep a muxer from linking.
          GstCaps* asked = nullptr;
          gst_query_parse_caps(query, &asked);
          gst_query_set_caps_result(query, asked != nullptr ? asked : GST_CAPS_ANY);
          return TRUE;
        });
    gst_pad_set_query_function(sink_, [](GstPad*, GstObject* parent, GstQuery* query) -> gboolean {
      return of(parent).answer(query);
    });
    gst_pad_set_event_function(sink_, [](GstPad*, GstObject* parent, GstEvent* event) -> gboolean {
      return of(parent).take(event);
    });
  }

 private:
  static LateEncoder& of(GstObject* bin) {
    return *static_cast<LateEncoder*>(g_object_get_data(G_OBJECT(bin), note_name));
  }

  bool answer(GstQuery* query) {
    const GstStructure* fields = gst_query_get_structure(query);
    if (query->type == GST_QUERY_CUSTOM &&
        gst_structure_has_name(fields, gst::camera_format_query)) {
      fill(gst_value_get_caps(gst_structure_get_value(fields, "caps")), true);
      return false;  // So that a tee asks its other branches too.
    }
    GstCaps* asked = nullptr;
    if (!filled_ && query->type == GST_QUERY_CAPS) {
      gst_query_parse_caps(query, &asked);
      const auto result =
          gst::adopt(asked != nullptr ? gst_caps_intersect(asked, likely_caps_.get())
                                      : gst_caps_ref(likely_caps_.get()));
      gst_query_set_caps_result(query, result.get());
      return true;
    }
    if (!filled_ && query->type == GST_QUERY_ACCEPT_CAPS) {
      gst_query_parse_accept_caps(query, &asked);
      gst_query_set_accept_caps_result(query, gst_caps_can_intersect(asked, likely_caps_.get()));
      return true;
    }
    return gst_pad_query_default(sink_, GST_OBJECT(bin_), query) != FALSE;
  }

  bool take(GstEvent* event) {
    if (event->type == GST_EVENT_CAPS) {
      GstCaps* caps = nullptr;
      gst_event_parse_caps(event, &caps);
      fill(caps, false);
    }
    return gst_pad_event_default(sink_, GST_OBJECT(bin_), event) != FALSE;
  }

  /// A source that has not yet settled on `caps` can still change their format, range and matrix.
  void fill(const GstCaps* caps, bool negotiable) {
    std::call_once(filling_, [&] {
      try {
        GstVideoInfo info;
        if (!gst_video_info_from_caps(&info, caps)) refuse("The encoder is given no raw video");
        insert(choose(info, negotiable));
      } catch (const std::exception& error) {
        GST_ELEMENT_ERROR(bin_, STREAM, ENCODE, ("%s", error.what()), (nullptr));
      }
    });
  }

  Encoding choose(const GstVideoInfo& info, bool negotiable) {
    GstVideoColorimetry colours = negotiable ? for_players(info.colorimetry) : info.colorimetry;
    const VideoTraits video{.deep = GST_VIDEO_INFO_COMP_DEPTH(&info, 0) > 8,
                            .hdr = gst::is_hdr(colours),
                            .needs_labels = gst::is_hdr_or_wide_gamut(colours)};
    const EncoderChoice choice = chooser_.choose(negotiable ? video : VideoTraits{});
    // A stream with no labels is taken for limited range, and QuickTime's labels have no range.
    if (negotiable &&
        (choice.encoder->labels == ColourLabels::none || choice.encoder->codec == "prores")) {
      colours.range = GST_VIDEO_COLOR_RANGE_16_235;
    }
    const EncoderSettings& settings = chooser_.settings();
    const auto [frames, seconds] =
        settings.fps.first > 0 ? settings.fps : std::pair(info.fps_n, info.fps_d);
    Encoding encoding{choice.encoder, choice.deep, colours};
    if (frames > 0) encoding.fps = 1.0 * frames / seconds;

    if (!choice.passed_over.empty()) note("These encoders are passed over:" + choice.passed_over);
    note("Encoding " + size_text(settings.width, settings.height) +
         (choice.deep ? " in " + encoding.bits() + " bits" : "") + " with " +
         with_limit(*choice.encoder));
    if (encoding.needs_srgb()) {
      note(video.hdr ? "The image is tone-mapped from HDR to sRGB"
                     : "The image is converted from a wide gamut to sRGB");
    }
    if (!choice.shortfall.empty()) {
      GST_ELEMENT_WARNING(bin_, STREAM, ENCODE, ("%s", choice.shortfall.c_str()), (nullptr));
    }
    return encoding;
  }

  void insert(const Encoding& encoding) {
    EncoderSettings settings = chooser_.settings();
    settings.live = settings.live || (settings.turns_out_live && settings.turns_out_live());
    const auto chain = make_chain(encoding, settings);
    gst_bin_add(GST_BIN(bin_), chain.get());
    gst_ghost_pad_set_target(GST_GHOST_PAD(sink_), gst::static_pad(chain.get(), "sink"));
    gst_element_link_pads_full(chain.get(), "src", tail_, "sink", GST_PAD_LINK_CHECK_NOTHING);
    gst_element_sync_state_with_parent(chain.get());
    filled_ = true;
  }

  void note(const std::string& text) const {
    GstStructure* note = gst_structure_new(note_name, "text", G_TYPE_STRING, text.c_str(), nullptr);
    gst_element_post_message(bin_, gst_message_new_element(GST_OBJECT(bin_), note));
  }

  GstElement* bin_;  ///< It owns this object, and the next two.
  GstElement* tail_ = nullptr;
  GstPad* sink_ = nullptr;
  EncoderChooser chooser_;
  gst::Owned<GstCaps> likely_caps_;  ///< For ordinary video. They tell the source its size.
  std::once_flag filling_;
  std::atomic<bool> filled_ = false;
};

}  // namespace

gst::Owned<GstElement> make_video_encoder(const EncoderSettings& settings) {
  auto bin = gst::adopt(GST_ELEMENT(gst_object_ref_sink(gst_bin_new(nullptr))));
  g_object_set_data_full(G_OBJECT(bin.get()), note_name, new LateEncoder(bin.get(), settings),
                         [](gpointer self) { delete static_cast<LateEncoder*>(self); });
  return bin;
}

std::optional<std::string> encoder_note(GstMessage* message) {
  if (!gst_message_has_name(message, note_name)) return std::nullopt;
  return gst_structure_get_string(gst_message_get_structure(message), "text");
}

}  // namespace seamline::output
