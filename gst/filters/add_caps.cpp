#include "gst/filters/add_caps.h"

#include <tuple>

#include "core/runtime/arguments.h"
#include "gst/caps/caps.h"
#include "gst/caps/video_formats.h"

namespace seamline::gst {
namespace {

/// Whether `sum` is `input` with more bits to a sample, and otherwise laid out alike.
bool is_deeper(const GstVideoFormatInfo& sum, const GstVideoFormatInfo& input) {
  const Depth from = depth_of(input);
  const Depth to = depth_of(sum);
  if (to.bits <= from.bits || from.bytes == 4 || to.bytes == 4 ||
      sum.n_components != input.n_components ||
      GST_VIDEO_FORMAT_INFO_IS_RGB(&sum) != GST_VIDEO_FORMAT_INFO_IS_RGB(&input)) {
    return false;
  }
  const auto place = [](const GstVideoFormatInfo& format, unsigned c, unsigned bytes) {
    return std::tuple{format.plane[c], lane_of(format, c), format.pixel_stride[c] / bytes,
                      format.w_sub[c], format.h_sub[c]};
  };
  for (unsigned c = 0; c < input.n_components; ++c) {
    if (place(sum, c, to.bytes) != place(input, c, from.bytes)) return false;
  }
  return true;
}

/// The input's own format, and then the deeper ones.
std::vector<const char*> formats_for_sum(const GstVideoFormatInfo& input) {
  std::vector<const char*> names{input.name};
  const auto addable = in_memory(addable_caps().get(), false);
  const GValue* list = gst_structure_get_value(gst_caps_get_structure(addable.get(), 0), "format");
  for (unsigned i = 0; i < gst_value_list_get_size(list); ++i) {
    const GstVideoFormatInfo* format = gst_video_format_get_info(
        gst_video_format_from_string(g_value_get_string(gst_value_list_get_value(list, i))));
    if (is_deeper(*format, input)) names.push_back(format->name);
  }
  return names;
}

/// Caps in either memory that say only what `caps` say about these fields.
Owned<GstCaps> only_fields(const GstCaps* caps, const std::vector<const char*>& fields) {
  GstCaps* result = gst_caps_new_empty();
  for (unsigned i = 0; i < gst_caps_get_size(caps); ++i) {
    GstStructure* kept = gst_structure_new_empty("video/x-raw");
    for (const char* field : fields) {
      const GValue* value = gst_structure_get_value(gst_caps_get_structure(caps, i), field);
      if (value != nullptr) gst_structure_set_value(kept, field, value);
    }
    result = gst_caps_merge_structure(result, kept);
  }
  return in_either_memory(adopt(result).get());
}

}  // namespace

Owned<GstCaps> addable_caps() {
  return caps_of_formats([](const GstVideoFormatInfo& format) { return !is_big_endian(format); });
}

Owned<GstCaps> mask_caps() {
  return video_caps("{ NV12, I420, Y444 }", "{ GRAY8, NV12, I420, Y444 }");
}

Owned<GstCaps> choose_sum_caps(const GstVideoInfo& input, bool prefer_cuda, GstCaps* allowed) {
  check_size(input.width, input.height, "The input");
  const auto like_input = adopt(gst_video_info_to_caps(&input));
  std::string names;
  for (const char* format : formats_for_sum(*input.finfo)) {
    names += (names.empty() ? "" : " or ") + std::string(format);
    gst_caps_set_simple(like_input.get(), "format", G_TYPE_STRING, format, nullptr);
    const auto shape = only_fields(like_input.get(), {"format", "width", "height"});
    auto choices = adopt(gst_caps_intersect_full(allowed, shape.get(), GST_CAPS_INTERSECT_FIRST));
    if (gst_caps_is_empty(choices.get())) continue;
    choices = adopt(gst_caps_merge(in_memory(choices.get(), prefer_cuda).release(),
                                   gst_caps_ref(choices.get())));
    // The input's other fields carry over, wherever downstream leaves that open.
    const GstStructure* fields = gst_caps_get_structure(like_input.get(), 0);
    choices = adopt(gst_caps_make_writable(gst_caps_truncate(choices.release())));
    GstStructure* chosen = gst_caps_get_structure(choices.get(), 0);
    for (int i = 0; i < gst_structure_n_fields(fields); ++i) {
      const char* field = gst_structure_nth_field_name(fields, i);
      const GValue* ours = gst_structure_get_value(fields, field);
      const GValue* theirs = gst_structure_get_value(chosen, field);
      if (theirs == nullptr || gst_value_intersect(nullptr, ours, theirs)) {
        gst_structure_set_value(chosen, field, ours);
      }
    }
    gst_structure_fixate_field_nearest_fraction(chosen, "framerate", input.fps_n, input.fps_d);
    return adopt(gst_caps_fixate(choices.release()));
  }
  refuse("The sum is " + size_text(input.width, input.height) + " in " + names +
         ", which the next element does not take");
}

Owned<GstCaps> narrow_to_wishes(Owned<GstCaps> caps, const std::vector<Wish>& wishes,
                                GstCaps* possible) {
  for (const Wish& wish : wishes) {
    auto narrowed = adopt(gst_caps_intersect_full(
        caps.get(), only_fields(wish.caps, wish.fields).get(), GST_CAPS_INTERSECT_FIRST));
    if (gst_caps_can_intersect(narrowed.get(), possible)) caps = std::move(narrowed);
  }
  return caps;
}

}  // namespace seamline::gst
