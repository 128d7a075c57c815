// gpureduce: measures frames as they pass, and reports in a meta and on the bus.
#include <algorithm>
#include <optional>

#include "core/runtime/arguments.h"
#include "gst/base/transform.h"
#include "gst/caps/caps.h"
#include "gst/caps/output_caps.h"
#include "gst/caps/video_formats.h"
#include "gst/filters/frame_reducer.h"
#include "gst/gobject/element_type.h"
#include "gst/gobject/errors.h"
#include "gst/gobject/value_arrays.h"
#include "gst/plugin.h"

namespace seamline::gst {
namespace {

constexpr const char* meta_name = "GpuReduceMeta";

enum class Reading { automatic, rgba210 };

void describe(const FrameTotals& totals, GstStructure* report) {
  gst_structure_set(report, "sum", G_TYPE_UINT64, totals.sum, "solid-sum", G_TYPE_UINT64,
                    totals.solid_sum, "solid-count", G_TYPE_UINT64, totals.solid_count, "count",
                    G_TYPE_UINT64, totals.count, nullptr);
  using Component = FrameTotals::Component;
  set_array(report, "mean", totals.components, &Component::mean);
  set_array(report, "min", totals.components, &Component::min);
  set_array(report, "max", totals.components, &Component::max);
}

/// The part of the `region` property that lies in the frame.
Region region_in(const GstVideoInfo& info, const std::vector<int>& numbers) {
  if (numbers.empty()) return {0, 0, info.width, info.height};
  if (numbers.size() != 4 || std::ranges::min(numbers) < 0) {
    refuse("The region must be <x, y, width, height>: four numbers, none of them negative");
  }
  const Region asked{numbers[0], numbers[1], numbers[2], numbers[3]};
  if (asked.x >= info.width || asked.y >= info.height) {
    refuse("The region starts at " + std::to_string(asked.x) + ", " + std::to_string(asked.y) +
           ", outside the frame of " + size_text(info.width, info.height));
  }
  return {asked.x, asked.y, std::min(asked.width, info.width - asked.x),
          std::min(asked.height, info.height - asked.y)};
}

/// A decoder would choose CUDA memory, whose padded rows would go into a file of raw frames.
bool must_ask_for_host_memory(GstBaseTransform* element) {
  if (!gst_caps_is_any(adopt(gst_pad_peer_query_caps(element->srcpad, nullptr)).get()) ||
      !feeds_byte_writer(element->srcpad)) {
    return false;
  }
  const auto offered = adopt(gst_pad_peer_query_caps(element->sinkpad, nullptr));
  return !gst_caps_is_empty(in_memory(offered.get(), false).get());
}

class GpuReduce {
 public:
  using Instance = AcceleratedTransform;
  using Class = AcceleratedTransformClass;

  static void class_init(Class* klass);

  explicit GpuReduce(Instance* instance) : element_(&instance->parent), base_(*instance) {
    // A buffer that others hold too is copied for the meta's sake, but its memory is shared.
    gst_base_transform_set_in_place(element_, TRUE);
    gst_base_transform_set_gap_aware(element_, TRUE);
  }

 private:
  using Type = ElementType<GpuReduce>;
  static GstBaseTransformClass* parent() { return Type::parent<GstBaseTransformClass>(); }

  struct Settings {
    bool post_messages = true;
    std::uint64_t interval = 0;
    Reading reading = Reading::automatic;
    std::vector<int> region;
    int ignore = -1;
  };

  static void install_properties(GObjectClass* klass);

  void measure(GstBuffer* buffer) {
    if (GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_GAP) && gst_buffer_get_size(buffer) == 0) {
      return;
    }
    const Settings settings = settings_.get();
    const FrameTotals totals = reduce(buffer, settings);
    // The meta of an earlier gpureduce describes other pixels, or another region.
    GstCustomMeta* meta = gst_buffer_get_custom_meta(buffer, meta_name);
    if (meta != nullptr) gst_buffer_remove_meta(buffer, &meta->meta);
    GstStructure* report =
        gst_custom_meta_get_structure(gst_buffer_add_custom_meta(buffer, meta_name));
    describe(totals, report);
    const GstClockTime running_time = describe_times(buffer, report);
    if (!settings.post_messages || !is_due(running_time, settings.interval)) return;
    GstStructure* message = gst_structure_copy(report);
    gst_structure_set_name(message, "gpureduce");
    gst_element_post_message(GST_ELEMENT(element_),
                             gst_message_new_element(GST_OBJECT(element_), message));
  }

  FrameTotals reduce(GstBuffer* buffer, const Settings& settings) {
    MappedFrames access(*base_.accelerator, buffer);
    if (!reducer_) reducer_.emplace(base_.accelerator->backend());
    return reducer_->reduce(
        access, buffer, base_.in_info, region_in(base_.in_info, settings.region),
        settings.reading == Reading::rgba210,
        settings.ignore < 0 ? std::nullopt : std::optional<unsigned>(settings.ignore));
  }

  /// Sets the fields that `level` has, and returns the running time.
  GstClockTime describe_times(GstBuffer* buffer, GstStructure* report) const {
    const GstSegment* segment = &element_->segment;
    const GstClockTime timestamp = GST_BUFFER_PTS(buffer);
    const GstClockTime duration = GST_BUFFER_DURATION(buffer);
    GstClockTime running = GST_CLOCK_TIME_NONE;
    GstClockTime stream = GST_CLOCK_TIME_NONE;
    if (segment->format == GST_FORMAT_TIME) {
      running = gst_segment_to_running_time(segment, GST_FORMAT_TIME, timestamp);
      stream = gst_segment_to_stream_time(segment, GST_FORMAT_TIME, timestamp);
    }
    const bool ends = GST_CLOCK_TIME_IS_VALID(stream) && GST_CLOCK_TIME_IS_VALID(duration);
    gst_structure_set(report, "timestamp", G_TYPE_UINT64, timestamp, "stream-time", G_TYPE_UINT64,
                      stream, "running-time", G_TYPE_UINT64, running, "duration", G_TYPE_UINT64,
                      duration, "endtime", G_TYPE_UINT64,
                      ends ? stream + duration : GST_CLOCK_TIME_NONE, nullptr);
    return running;
  }

  /// True for the first frame of each interval. Time that runs backwards starts them anew.
  bool is_due(GstClockTime time, GstClockTime interval) {
    if (interval == 0 || !GST_CLOCK_TIME_IS_VALID(time)) return true;
    if (time < interval_start_) {
      interval_start_ = time;
      return true;
    }
    const GstClockTime passed = (time - interval_start_) / interval;
    interval_start_ += passed * interval;
    return passed > 0;
  }

  GstBaseTransform* element_;
  Instance& base_;
  Locked<Settings> settings_;
  std::optional<FrameReducer> reducer_;
  GstClockTime interval_start_ = GST_CLOCK_TIME_NONE;
};

void GpuReduce::install_properties(GObjectClass* klass) {
  PropertyTable<Settings> table(
      klass, [](GObject* object) -> Locked<Settings>& { return Type::of(object).settings_; });
  table.add({"post-messages", "Post messages",
             "Posts the results in element messages named gpureduce. Each buffer has them in"
             " its GpuReduceMeta either way"},
            &Settings::post_messages, Mutable::while_playing);
  table.add({"interval", "Interval", "Nanoseconds from one message to the next (0: every frame)"},
            &Settings::interval, 0, G_MAXUINT64, Mutable::while_playing);
  table.add({"layout", "Layout", "How the bits of a pixel are read"}, &Settings::reading,
            enum_type<Reading>(
                "GstGpuReduceLayout",
                {{Reading::automatic, "auto", "As the caps say"},
                 {Reading::rgba210, "rgba210",
                  "32-bit RGB frames hold three signed 10-bit colours, and bit 31 marks a solid "
                  "pixel"}}),
            Mutable::while_playing);
  table.add(
      {"region", "Region", "<x, y, width, height> to measure, in pixels (<>: the whole frame)"},
      &Settings::region, Mutable::while_playing);
  table.add({"ignore", "Ignore",
             "Leaves out pixels with this value in luma, or in all three colours, such as 0 for "
             "invalid depth (-1: none)"},
            &Settings::ignore, -1, 65535, Mutable::while_playing);
}

void GpuReduce::class_init(Class* klass) {
  gst_element_class_set_static_metadata(
      GST_ELEMENT_CLASS(klass), "GPU video statistics", "Filter/Analyzer/Video/Hardware",
      "Sums each frame and finds its means and extremes, on the GPU or the CPU", authors);
  add_transform_pads(GST_ELEMENT_CLASS(klass), caps_of_formats(FrameReducer::takes).get());
  install_properties(G_OBJECT_CLASS(klass));
  // With no tags, the meta goes on through converters and encoders.
  std::array<const gchar*, 1> tags{};
  gst_meta_register_custom(meta_name, tags.data(), nullptr, nullptr, nullptr);

  GstBaseTransformClass& transform = klass->parent;
  transform.stop = [](GstBaseTransform* element) {
    GpuReduce& self = Type::of(element);
    self.interval_start_ = GST_CLOCK_TIME_NONE;
    {
      const ContextGuard context = self.base_.accelerator->guard();
      self.reducer_.reset();
    }
    return parent()->stop(element);
  };
  transform.transform_caps = [](GstBaseTransform* element, GstPadDirection direction, GstCaps* caps,
                                GstCaps* filter) {
    auto same = adopt(parent()->transform_caps(element, direction, caps, filter));
    const bool is_choice = direction == GST_PAD_SRC && must_ask_for_host_memory(element);
    return (is_choice ? in_memory(same.get(), false) : std::move(same)).release();
  };
  transform.transform_ip = [](GstBaseTransform* element, GstBuffer* buffer) {
    return attempt(element, [&] { Type::of(element).measure(buffer); }) ? GST_FLOW_OK
                                                                        : flow_after_error;
  };
}

}  // namespace

GType gpu_reduce_get_type() {
  return ElementType<GpuReduce>::get(accelerated_transform_get_type(), "GstGpuReduce");
}

}  // namespace seamline::gst
