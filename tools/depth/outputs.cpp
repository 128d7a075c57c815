#include "tools/depth/outputs.h"

#include <nlohmann/json.hpp>

#include "core/runtime/arguments.h"
#include "core/runtime/atomic_file.h"
#include "gst/input/wiring.h"
#include "tools/depth/cloud_encoder.h"
#include "tools/output/picture_encoders.h"
#include "tools/output/video_encoder.h"
#include "tools/stitch/inputs.h"

namespace seamline::depth {
namespace {

constexpr output::Container cloud_container{".ply", output::Layout::picture, nullptr, " ply "};

struct DepthFormat {
  std::string_view extension;
  const char* encoder;  ///< Null for a cloud.
};

const DepthFormat& depth_format_of(const std::string& file) {
  static constexpr std::array<DepthFormat, 5> formats{{{".png", "seamlinepngenc"},
                                                       {".tif", "seamlinetiffenc"},
                                                       {".tiff", "seamlinetiffenc"},
                                                       {".mkv", "avenc_ffv1"},
                                                       {".ply", nullptr}}};
  const std::string name = gst::take_string(g_ascii_strdown(file.c_str(), -1));
  for (const DepthFormat& format : formats) {
    if (name.ends_with(format.extension)) return format;
  }
  refuse("The output's name must end in .png, .tif or .mkv, which keep all 16 bits, or in .ply");
}

output::Destination depth_destination(const std::string& file, bool live) {
  const bool is_cloud = depth_format_of(file).encoder == nullptr;
  return {is_cloud ? &cloud_container : &output::container_of(file), file, live};
}

/// A recorder needs every frame's length, which pictures and some cameras do not state.
GstPadProbeReturn give_length(GstPad* /*pad*/, GstPadProbeInfo* info, gpointer /*data*/) {
  if (GST_BUFFER_DURATION_IS_VALID(info->data)) return GST_PAD_PROBE_OK;
  info->data = gst_buffer_make_writable(GST_PAD_PROBE_INFO_BUFFER(info));
  GST_BUFFER_DURATION(info->data) = GST_SECOND / 25;
  return GST_PAD_PROBE_OK;
}

/// Returns the source pad of what it adds.
GstPad* continue_with(GstPad* source, const std::string& description) {
  GstElement* next =
      output::add_described(GST_BIN(GST_ELEMENT_PARENT(GST_PAD_PARENT(source))), description);
  gst_pad_link_full(source, gst::static_pad(next, "sink"), GST_PAD_LINK_CHECK_NOTHING);
  return gst::static_pad(next, "src");
}

gst::Owned<GstElement> encoder_named(const char* factory) {
  output::register_picture_encoders();
  GstElement* encoder = gst_element_factory_make(factory, nullptr);
  if (encoder == nullptr) {
    refuse(std::string("GStreamer lacks the encoder ") + factory + ", which gst-libav has");
  }
  return gst::adopt(GST_ELEMENT(gst_object_ref_sink(encoder)));
}

/// An encoder is chosen for a size, and the picture's is known only from its caps.
gst::Owned<GstElement> make_picture_encoder(output::EncoderSettings settings) {
  auto bin = gst::adopt(GST_ELEMENT(gst_object_ref_sink(gst_bin_new(nullptr))));
  GstElement* first = output::add_described(GST_BIN(bin.get()), "videoconvert");
  GstElement* last = output::add_described(GST_BIN(bin.get()), "identity");
  gst_element_add_pad(bin.get(), gst_ghost_pad_new("sink", gst::static_pad(first, "sink")));
  gst_element_add_pad(bin.get(), gst_ghost_pad_new("src", gst::static_pad(last, "src")));
  const auto insert = [=, parent = bin.get()](GstPad*, GstPadProbeInfo* info) mutable {
    const GstCaps* caps = gst::caps_in(GST_PAD_PROBE_INFO_EVENT(info));
    if (caps == nullptr) return GST_PAD_PROBE_OK;
    gst_structure_get(gst_caps_get_structure(caps, 0), "width", G_TYPE_INT, &settings.width,
                      "height", G_TYPE_INT, &settings.height, nullptr);
    try {
      const auto encoder = output::make_video_encoder(settings);
      gst_bin_add(GST_BIN(parent), encoder.get());
      gst_element_link_pads_full(first, "src", encoder.get(), "sink", GST_PAD_LINK_CHECK_NOTHING);
      gst_element_link_pads_full(encoder.get(), "src", last, "sink", GST_PAD_LINK_CHECK_NOTHING);
      gst_element_sync_state_with_parent(encoder.get());
    } catch (const std::exception& error) {
      GST_ELEMENT_ERROR(first, STREAM, ENCODE, ("%s", error.what()), (nullptr));
    }
    return GST_PAD_PROBE_REMOVE;
  };
  gst::add_probe(gst::static_pad(first, "sink"), GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, insert);
  return bin;
}

/// Swapped cameras and a wrong calibration both leave little, and that little is wrong.
GstPadProbeReturn warn_if_empty(GstPad* pad, GstPadProbeInfo* info, gpointer /*data*/) {
  GstMapInfo map{};
  if (!gst_buffer_map(GST_PAD_PROBE_INFO_BUFFER(info), &map, GST_MAP_READ)) return GST_PAD_PROBE_OK;
  std::size_t valid = 0;
  for (std::size_t i = 0; i + 1 < map.size; i += 2) valid += GST_READ_UINT16_LE(map.data + i) != 0;
  const auto per_cent = static_cast<int>(200 * valid / map.size);
  gst_buffer_unmap(GST_PAD_PROBE_INFO_BUFFER(info), &map);
  if (per_cent < 33) {
    GST_ELEMENT_WARNING(GST_PAD_PARENT(pad), STREAM, FAILED,
                        ("Only %d%% of the first frame has a depth. Is the left camera first, is "
                         "the rig this pair's, and is the scene within 65 m?",
                         per_cent),
                        (nullptr));
  }
  return GST_PAD_PROBE_REMOVE;
}

nlohmann::ordered_json json_of(const GValue* value) {
  if (G_VALUE_HOLDS_INT(value)) return g_value_get_int(value);
  if (G_VALUE_HOLDS_DOUBLE(value)) return g_value_get_double(value);
  if (G_VALUE_HOLDS_STRING(value)) return g_value_get_string(value);
  auto items = nlohmann::ordered_json::array();
  for (guint i = 0; i < gst_value_array_get_size(value); ++i) {
    items.push_back(g_value_get_double(gst_value_array_get_value(value, i)));
  }
  return items;
}

}  // namespace

void check_output_names(const Options& options) {
  std::vector<output::Destination> destinations{depth_destination(options.output, false)};
  if (!options.picture.empty()) {
    destinations.push_back({&output::container_of(options.picture), options.picture});
  }
  std::vector<std::filesystem::path> written{options.output, options.picture, options.camera_info};
  for (const output::Destination& destination : destinations) {
    if (const auto name = destination.numbered_name()) {
      for (const auto& [number, file] : name->existing()) written.push_back(file);
    }
  }
  std::vector<std::filesystem::path> read = stitch::local_files(options.cameras);
  read.insert(read.end(), options.rig.files.begin(), options.rig.files.end());
  check_outputs({options.output, options.picture, options.camera_info}, read);
  for (const std::filesystem::path& file : written) check_outputs({file}, read);
}

void add_recorders(GstElement* stereo, const Options& options, bool live,
                   std::deque<output::Recorder>& recorders) {
  const auto record = [&](GstPad* frames, const output::Destination& destination,
                          const gst::Owned<GstElement>& encoder) {
    gst_pad_add_probe(frames, GST_PAD_PROBE_TYPE_BUFFER, give_length, nullptr, nullptr);
    recorders.emplace_back(output::Recipe{destination, encoder.get(), nullptr, options.seconds})
        .attach(frames, nullptr);
  };
  const char* encoder = depth_format_of(options.output).encoder;
  const bool is_cloud = encoder == nullptr;
  GstPad* picture = is_cloud || !options.picture.empty()
                        ? gst::adopt(gst_element_request_pad_simple(stereo, "picture")).get()
                        : nullptr;
  GstElement* colours = nullptr;
  if (is_cloud) {
    auto* pipeline = GST_BIN(GST_ELEMENT_PARENT(stereo));
    // It holds the pictures of all the depth that a live recorder may have queued.
    colours = output::add_described(
        pipeline, "appsink sync=false async=false wait-on-eos=false max-buffers=256 drop=true");
    GstElement* tee = output::add_described(pipeline, "tee allow-not-linked=true");
    gst_pad_link(continue_with(picture, "capsfilter caps=video/x-raw,format=RGBA"),
                 gst::static_pad(tee, "sink"));
    gst_element_link(tee, colours);
    if (!options.picture.empty()) {
      picture =
          continue_with(gst::adopt(gst_element_request_pad_simple(tee, "src_%u")).get(), "queue");
    }
  }
  GstPad* depth =
      continue_with(gst::static_pad(stereo, "src"), "capsfilter caps=video/x-raw,format=GRAY16_LE");
  gst_pad_add_probe(depth, GST_PAD_PROBE_TYPE_BUFFER, warn_if_empty, nullptr, nullptr);
  record(depth, depth_destination(options.output, live),
         is_cloud ? make_cloud_encoder(colours) : encoder_named(encoder));
  if (options.picture.empty()) return;
  const output::Container& container = output::container_of(options.picture);
  record(picture, {&container, options.picture, live},
         make_picture_encoder({.codecs = std::string(container.codecs),
                               .container = std::string(container.extension),
                               .live = live}));
}

std::string camera_info_json(const GstStructure* info) {
  nlohmann::ordered_json fields;
  for (int i = 0; i < gst_structure_n_fields(info); ++i) {
    const char* name = gst_structure_nth_field_name(info, i);
    fields[name] = json_of(gst_structure_get_value(info, name));
  }
  fields["rig"] = nlohmann::ordered_json::parse(fields["rig"].get<std::string>());
  return fields.dump(2) + '\n';
}

}  // namespace seamline::depth
