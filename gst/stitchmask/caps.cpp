#include "gst/stitchmask/caps.h"

#include <algorithm>
#include <vector>

#include "core/runtime/arguments.h"
#include "gst/base/aggregator.h"
#include "gst/caps/caps.h"
#include "gst/caps/colorimetry.h"
#include "gst/caps/output_caps.h"
#include "gst/stitchmask/camera_pad.h"

namespace seamline::gst {
namespace {

struct InputFormat {
  int number;
  GstVideoInfo info;
  Owned<GstCaps> caps;  ///< Null if its pad is shutting down.
};

/// Of the inputs that have caps.
std::vector<InputFormat> input_formats(GstElement* element) {
  std::vector<InputFormat> inputs;
  for (const auto& camera : CameraPad::all_of(element)) {
    if (const auto info = camera->format()) {
      inputs.push_back({camera->input(), *info, adopt(gst_pad_get_current_caps(camera.pad.get()))});
    }
  }
  return inputs;
}

/// The first of the deepest, with HDR before any other.
auto lead_of(const std::vector<InputFormat>& inputs) {
  return std::ranges::max_element(inputs, {}, [](const InputFormat& input) {
    return std::pair(is_hdr(input.info.colorimetry), GST_VIDEO_INFO_COMP_DEPTH(&input.info, 0));
  });
}

GstVideoInfo at_fastest_rate(GstVideoInfo wanted, const std::vector<InputFormat>& inputs) {
  for (const InputFormat& input : inputs) {
    const GstVideoInfo& info = input.info;
    if (gst_util_fraction_compare(info.fps_n, info.fps_d, wanted.fps_n, wanted.fps_d) > 0) {
      wanted.fps_n = info.fps_n;
      wanted.fps_d = info.fps_d;
    }
  }
  ensure_rate(wanted);
  return wanted;
}

void tell_camera_format(GstPad* source, const GstVideoInfo& format) {
  const auto caps = adopt(gst_video_info_to_caps(&format));
  GstStructure* fields =
      gst_structure_new(camera_format_query, "caps", GST_TYPE_CAPS, caps.get(), nullptr);
  gst_pad_peer_query(source, adopt(gst_query_new_custom(GST_QUERY_CUSTOM, fields)).get());
}

void copy_hdr_metadata(const GstCaps* from, Owned<GstCaps>& to) {
  to = adopt(gst_caps_make_writable(to.release()));
  for (const char* field : {"mastering-display-info", "content-light-level"}) {
    const GValue* value = gst_structure_get_value(gst_caps_get_structure(from, 0), field);
    if (value != nullptr && !gst_structure_has_field(gst_caps_get_structure(to.get(), 0), field)) {
      gst_caps_set_value(to.get(), field, value);
    }
  }
}

}  // namespace

void prefer_rig_size(GstQuery* query, const Rig& rig, int input) {
  const auto camera = std::ranges::find(rig.cameras, input, &Camera::input);
  if (camera == rig.cameras.end()) return;
  GstCaps* all = nullptr;
  gst_query_parse_caps_result(query, &all);
  const auto size = adopt(gst_caps_new_simple("video/x-raw", "width", G_TYPE_INT, camera->width,
                                              "height", G_TYPE_INT, camera->height, nullptr));
  gst_caps_set_features(size.get(), 0, gst_caps_features_new_any());
  const auto ordered = adopt(gst_caps_merge(
      gst_caps_intersect_full(all, size.get(), GST_CAPS_INTERSECT_FIRST), gst_caps_ref(all)));
  gst_query_set_caps_result(query, ordered.get());
}

std::optional<GstVideoInfo> lead_format(GstElement* element) {
  const std::vector<InputFormat> inputs = input_formats(element);
  if (inputs.empty()) return std::nullopt;
  return at_fastest_rate(lead_of(inputs)->info, inputs);
}

Owned<GstCaps> allowed_panoramas(const Accelerator& accelerator, GstPad* source, bool rgba) {
  const auto ours = adopt(gst_pad_get_pad_template_caps(source));
  auto allowed = producible(accelerator, adopt(gst_pad_peer_query_caps(source, ours.get())).get());
  if (!rgba) return allowed;
  allowed = adopt(gst_caps_intersect_full(allowed.get(), video_caps("RGBA", "RGBA").get(),
                                          GST_CAPS_INTERSECT_FIRST));
  if (gst_caps_is_empty(allowed.get())) {
    refuse("view=mask gives RGBA, which the next element does not take");
  }
  return allowed;
}

Owned<GstCaps> choose_panorama(const Accelerator& accelerator, GstPad* source, const Rig& rig,
                               const Framing& framing, bool rgba) {
  auto current = adopt(gst_pad_get_current_caps(source));
  const std::vector<InputFormat> inputs = input_formats(accelerator.element());
  const auto lead = lead_of(inputs);
  GstVideoInfo wanted{};
  if (!inputs.empty()) {
    wanted = at_fastest_rate(lead->info, inputs);
    if (rgba) {
      // A mask holds bits, which nothing may take for the cameras' colours and convert.
      wanted.colorimetry.primaries = GST_VIDEO_COLOR_PRIMARIES_BT709;
      wanted.colorimetry.transfer = GST_VIDEO_TRANSFER_SRGB;
    }
    if (!current) tell_camera_format(source, wanted);
  }

  const auto allowed = allowed_panoramas(accelerator, source, rgba);
  if (gst_caps_is_empty(allowed.get())) {
    refuse(peer_wants_cuda(source) && !accelerator.may_use_cuda()
               ? "The next element takes only CUDA memory, and this one runs on the CPU"
               : "The elements after the stitcher agree on no size and format that it can give");
  }
  // Muxers and viewers do not expect the stream to change because a camera or the rig has.
  if (current && gst_caps_can_intersect(current.get(), allowed.get())) return current;
  if (inputs.empty()) return nullptr;

  const bool prefer_cuda =
      peer_wants_cuda(source) || std::ranges::any_of(inputs, [](const InputFormat& input) {
        return input.caps && is_cuda_memory(input.caps.get());
      });
  GstVideoInfo now{};
  const Size size = current && gst_video_info_from_caps(&now, current.get())
                        ? Size{now.width, now.height}
                        : framed_size(rig, framing);
  auto chosen = choose_output(allowed.get(), wanted, prefer_cuda, size.width, size.height);
  if (!rgba && lead->caps && gst_video_info_from_caps(&now, chosen.get()) &&
      now.colorimetry.transfer == wanted.colorimetry.transfer) {
    copy_hdr_metadata(lead->caps.get(), chosen);
  }
  return chosen;
}

std::optional<Size> expected_size(const Accelerator& accelerator, GstPad* source, const Rig& rig,
                                  const Framing& framing) {
  const auto allowed = allowed_panoramas(accelerator, source, false);
  if (gst_caps_is_empty(allowed.get())) return std::nullopt;
  GstVideoInfo info;
  gst_video_info_set_format(&info, GST_VIDEO_FORMAT_NV12, 1920, 1080);
  const Size size = framed_size(rig, framing);
  const auto caps =
      choose_output(allowed.get(), info, peer_wants_cuda(source), size.width, size.height);
  if (!gst_video_info_from_caps(&info, caps.get())) return std::nullopt;
  return Size{info.width, info.height};
}

}  // namespace seamline::gst
