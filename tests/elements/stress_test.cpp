// Every element under seeded random sequences of all that an application may do to it.
// $SEAMLINE_STRESS_SEEDS is the first seed and how many to run, as "1 4". tests/sanitize runs this
// under the sanitizers.
#include <algorithm>
#include <atomic>
#include <iostream>
#include <random>
#include <set>
#include <span>
#include <sstream>
#include <utility>

#include "gst/input/uris.h"
#include "tests/elements/harness.h"
#include "tests/elements/pipeline.h"

namespace seamline::test {
namespace {

constexpr int steps = 50;
const std::string usual_caps = "video/x-raw,format=I420,width=64,height=48,framerate=100/1";
const std::string usual_rig = "p f2 w64 h32 v160\ni w64 h48 f3 v110 y-40\ni w64 h48 f3 v110 y40\n";

std::vector<GParamSpec*> own_properties(GObject* object) {
  const std::set<std::string_view> foreign{"GstObject",     "GstPad",     "GstBin",
                                           "GstAggregator", "GstBaseSrc", "GstBaseTransform"};
  guint count = 0;
  GParamSpec** all = g_object_class_list_properties(G_OBJECT_GET_CLASS(object), &count);
  std::vector<GParamSpec*> own(all, all + count);
  g_free(static_cast<void*>(all));
  std::erase_if(own, [&](const GParamSpec* spec) {
    return (spec->flags & (G_PARAM_WRITABLE | G_PARAM_CONSTRUCT_ONLY)) != G_PARAM_WRITABLE ||
           foreign.contains(g_type_name(spec->owner_type)) ||
           std::string_view(spec->name) == "backend";
  });
  return own;
}

class Stress {
 public:
  Stress(const std::string& factory, unsigned seed)
      : factory_(factory),
        random_(seed),
        live_(seed % 2 == 0),
        pipeline_(factory + " name=e ! capsfilter name=caps ! fakesink name=out sync=false"),
        element_(pipeline_.element("e")) {
    gst_pad_add_probe(
        adopt(gst_element_get_static_pad(pipeline_.element("out"), "sink")).get(),
        GST_PAD_PROBE_TYPE_BUFFER,
        [](GstPad*, GstPadProbeInfo*, gpointer frames) {
          ++*static_cast<std::atomic<int>*>(frames);
          g_usleep(300);
          return GST_PAD_PROBE_OK;
        },
        &frames_, nullptr);
    for (GList* pad = element_->sinkpads; pad != nullptr; pad = pad->next) {
      feed(GST_PAD(pad->data), false);
    }
    if (factory_ == "stitchsrc") prepare_clip();
    restore();
  }

  /// Returns the number of frames that came out meanwhile.
  int run() {
    expect_frames();
    const int before = frames_;
    for (int step = 0, idle = 0; step < steps; ++step) {
      act();
      // Some actions follow each other at once, and others meet a flowing stream.
      const int seen = frames_;
      for (int i = below(3) == 0 ? 0 : 12; i > 0 && frames_ < seen + 2; --i) g_usleep(1000);
      idle = frames_ == seen ? idle + 1 : 0;
      if (idle > 4 || (has_failed() && below(2) == 0)) {
        restore();
        expect_frames();
        idle = 0;
      }
    }
    const int frames = frames_ - before;
    restore();
    expect_frames();
    set_state(GST_STATE_NULL);
    return frames;
  }

 private:
  struct Input {
    GstElement* source;
    GstElement* filter;
    GstPad* pad;
    bool requested;
  };

  /// A requested source pad, and its branch.
  struct View {
    GstPad* pad;
    GstElement* filter;
    GstElement* sink;
    gulong block = 0;
  };

  int below(std::size_t count) { return static_cast<int>(random_() % count); }
  template <class Items>
  auto any_of(const Items& items) {
    return *(std::begin(items) + below(std::size(items)));
  }
  std::string any_text(std::initializer_list<std::string> texts) { return any_of(texts); }

  void note(const std::string& action) { GST_INFO_OBJECT(element_, "stress: %s", action.c_str()); }
  void set_state(GstState state) {
    note(gst_element_state_get_name(state));
    gst_element_set_state(pipeline_.get(), state);
  }
  static void set_caps(GstElement* filter, const std::string& caps) {
    gst_util_set_object_arg(G_OBJECT(filter), "caps", caps.c_str());
  }

  /// Takes the messages off the bus, and says whether the stream has stopped.
  bool has_failed() {
    const auto bus = adopt(gst_element_get_bus(pipeline_.get()));
    while (const auto message = adopt(gst_bus_pop(bus.get()))) {
      if (message->type == GST_MESSAGE_EOS && failure_.empty()) failure_ = "the stream ended";
      if (message->type != GST_MESSAGE_ERROR) continue;
      GError* error = nullptr;
      gst_message_parse_error(message.get(), &error, nullptr);
      failure_ = adopt(error)->message;
    }
    return !failure_.empty();
  }

  void expect_frames() {
    const int seen = frames_;
    set_state(GST_STATE_PLAYING);
    for (int i = 0; i < 60000 && frames_ < seen + 3 && !has_failed(); ++i) g_usleep(1000);
    fail_unless(frames_ >= seen + 3, "no frames with the usual settings: %s", failure_.c_str());
  }

  void prepare_clip() {
    Pipeline clip("videotestsrc num-buffers=300 ! " + usual_caps +
                  " ! matroskamux name=m ! filesink name=file audiotestsrc num-buffers=24 ! "
                  "audio/x-raw,rate=8000 ! m.");
    clip.set("file", "location", scratch_ / "clip.mkv");
    clip.run();
    scratch_.write("twice.m3u", "clip.mkv\nclip.mkv\n");
    GstElement* sound = gst_element_factory_make("fakesink", nullptr);
    g_object_set(sound, "async", FALSE, nullptr);
    gst_bin_add(GST_BIN(pipeline_.get()), sound);
    gst_element_link_pads(element_, "audio", sound, "sink");
  }

  /// Stops, and goes back to settings that work.
  void restore() {
    set_state(below(2) == 0 ? GST_STATE_NULL : GST_STATE_READY);
    has_failed();
    failure_.clear();
    ending_ = nullptr;
    while (release_pad()) continue;
    while (!views_.empty()) release_view();
    for (const auto& object : objects()) {
      for (GParamSpec* spec : own_properties(G_OBJECT(object.get()))) {
        g_object_set_property(G_OBJECT(object.get()), spec->name,
                              g_param_spec_get_default_value(spec));
      }
    }
    if (factory_ == "stitchmask") {
      request_pad("sink_0");
      request_pad("sink_1");
    }
    if (factory_ == "stereossd") g_object_set(element_, "num-disparities", 16, nullptr);
    if (factory_ == "stitchsrc")
      gst::set_uris(element_, {scratch_ / "clip.mkv", scratch_ / "twice.m3u"});
    if (factory_ == "stitchsrc") g_object_set(element_, "latency", 20U, nullptr);
    if (factory_ == "stitchsrc" || factory_ == "rigtestsrc") {
      g_object_set(element_, "is-live", live_, nullptr);
    }
    if (factory_.starts_with("stitch") || factory_ == "rigtestsrc") {
      g_object_set(element_, "rig-data", usual_rig.c_str(), nullptr);
    }
    for (const Input& input : inputs_) set_caps(input.filter, usual_caps);
    set_caps(pipeline_.element("caps"), "video/x-raw(ANY)");
    for (int i = has_views() ? below(3) : 0; i > 0; --i) request_view();
  }

  void feed(GstPad* pad, bool requested) {
    const Input input{gst_element_factory_make("videotestsrc", nullptr),
                      gst_element_factory_make("capsfilter", nullptr), pad, requested};
    g_object_set(input.source, "is-live", live_, nullptr);
    const bool is_mask = std::string_view(GST_PAD_NAME(pad)) == "mask";
    set_caps(input.filter, is_mask ? "video/x-raw,width=64,height=48" : usual_caps);
    gst_pad_add_probe(
        adopt(gst_element_get_static_pad(input.source, "src")).get(), GST_PAD_PROBE_TYPE_BUFFER,
        [](GstPad* source, GstPadProbeInfo* info, gpointer ending) {
          GstElement* self = GST_PAD_PARENT(source);
          if (!static_cast<std::atomic<GstElement*>*>(ending)->compare_exchange_strong(self,
                                                                                       nullptr)) {
            return GST_PAD_PROBE_OK;
          }
          gst_buffer_unref(GST_PAD_PROBE_INFO_BUFFER(info));
          GST_PAD_PROBE_INFO_FLOW_RETURN(info) = GST_FLOW_EOS;
          return GST_PAD_PROBE_HANDLED;
        },
        &ending_, nullptr);
    gst_bin_add_many(GST_BIN(pipeline_.get()), input.source, input.filter, nullptr);
    gst_element_link(input.source, input.filter);
    gst_pad_link_full(adopt(gst_element_get_static_pad(input.filter, "src")).get(), pad,
                      GST_PAD_LINK_CHECK_NOTHING);
    gst_element_sync_state_with_parent(input.filter);
    gst_element_sync_state_with_parent(input.source);
    inputs_.push_back(input);
  }

  void request_pad(const std::string& name) {
    if (adopt(gst_element_get_static_pad(element_, name.c_str()))) return;
    note("request " + name);
    if (const auto pad = adopt(gst_element_request_pad_simple(element_, name.c_str()))) {
      feed(pad.get(), true);
    }
  }

  bool release_pad() {
    std::ranges::shuffle(inputs_, random_);
    const auto input = std::ranges::find_if(inputs_, &Input::requested);
    if (input == inputs_.end()) return false;
    note(std::string("release ") + GST_PAD_NAME(input->pad));
    // The pad goes while its stream still flows.
    gst_element_release_request_pad(element_, input->pad);
    remove({input->source, input->filter});
    inputs_.erase(input);
    return true;
  }

  void remove(std::initializer_list<GstElement*> elements) {
    for (GstElement* element : elements) {
      gst_element_set_locked_state(element, TRUE);
      gst_element_set_state(element, GST_STATE_NULL);
      gst_bin_remove(GST_BIN(pipeline_.get()), element);
    }
  }

  [[nodiscard]] bool has_views() const { return factory_.starts_with("stitch"); }

  void request_view() {
    const View view{adopt(gst_element_request_pad_simple(element_, "src_%u")).get(),
                    gst_element_factory_make("capsfilter", nullptr),
                    gst_element_factory_make("fakesink", nullptr)};
    note(std::string("request ") + GST_PAD_NAME(view.pad));
    g_object_set(view.sink, "async", FALSE, "sync", FALSE, nullptr);
    gst_bin_add_many(GST_BIN(pipeline_.get()), view.filter, view.sink, nullptr);
    gst_element_link(view.filter, view.sink);
    gst_element_sync_state_with_parent(view.sink);
    gst_element_sync_state_with_parent(view.filter);
    gst_pad_link_full(view.pad, GST_PAD(view.filter->sinkpads->data), GST_PAD_LINK_CHECK_NOTHING);
    views_.push_back(view);
  }

  /// The pad or its branch goes first, while frames flow or are blocked.
  void release_view() {
    const View view = views_.back();
    views_.pop_back();
    note(std::string("release ") + GST_PAD_NAME(view.pad));
    const bool pad_first = below(2) == 0;
    if (pad_first) gst_element_release_request_pad(element_, view.pad);
    remove({view.sink, view.filter});
    if (!pad_first) gst_element_release_request_pad(element_, view.pad);
  }

  /// Whoever flushes a branch gives it its segment back.
  void flush_branch(GstPad* end) {
    note("flush a view");
    gst_pad_send_event(end, gst_event_new_flush_start());
    g_usleep(below(3) * 1000L);
    GST_PAD_STREAM_LOCK(end);
    GstEvent* segment = gst_pad_get_sticky_event(end, GST_EVENT_SEGMENT, 0);
    gst_pad_send_event(end, gst_event_new_flush_stop(FALSE));
    if (segment != nullptr) gst_pad_send_event(end, segment);
    GST_PAD_STREAM_UNLOCK(end);
  }

  void act_on_view() {
    const int choice = views_.empty() ? 0 : below(8);
    if (choice < 2) {
      if (views_.size() < 4) request_view();
      return;
    }
    std::ranges::shuffle(views_, random_);
    View& view = views_.back();
    auto* end = GST_PAD(view.sink->sinkpads->data);
    if (choice < 3) {
      release_view();
    } else if (choice < 5 && view.block != 0) {
      note("unblock");
      gst_pad_remove_probe(end, std::exchange(view.block, 0));
    } else if (choice < 5) {
      note("block");
      view.block = gst_pad_add_probe(
          end, GstPadProbeType(GST_PAD_PROBE_TYPE_BLOCK | GST_PAD_PROBE_TYPE_BUFFER), nullptr,
          nullptr, nullptr);
    } else if (choice < 6) {
      flush_branch(end);
    } else {
      change_caps(view.filter);
    }
  }

  /// All that have properties: the element, the stitcher inside it, and their pads.
  [[nodiscard]] std::vector<Owned<GstObject>> objects() const {
    std::vector<Owned<GstObject>> objects;
    objects.emplace_back(GST_OBJECT(gst_object_ref(element_)));
    GstElement* inner = factory_ == "stitchsrc" ? pipeline_.element("stitch") : element_;
    objects.emplace_back(GST_OBJECT(gst_object_ref(inner)));
    for (GList* pad = inner->sinkpads; pad != nullptr; pad = pad->next) {
      objects.emplace_back(GST_OBJECT(gst_object_ref(pad->data)));
    }
    for (const View& view : views_) objects.emplace_back(GST_OBJECT(gst_object_ref(view.pad)));
    return objects;
  }

  template <class Spec>
  std::string any_number(const Spec* spec, double scale) {
    using Number = decltype(spec->minimum);
    const double small = std::max<double>((below(40) - 8) * scale, spec->minimum);
    const std::array<Number, 6> choices{spec->minimum, spec->maximum, spec->default_value};
    const int choice = below(12);
    std::ostringstream text;
    text.precision(17);
    text << (choice < 3 ? choices[choice] : std::min(static_cast<Number>(small), spec->maximum));
    return text.str();
  }

  std::string any_value(GParamSpec* spec) {
    if (G_IS_PARAM_SPEC_BOOLEAN(spec)) return any_text({"true", "false"});
    if (G_IS_PARAM_SPEC_INT(spec)) return any_number(G_PARAM_SPEC_INT(spec), 0.5);
    if (G_IS_PARAM_SPEC_UINT(spec)) return any_number(G_PARAM_SPEC_UINT(spec), 0.5);
    if (G_IS_PARAM_SPEC_INT64(spec)) return any_number(G_PARAM_SPEC_INT64(spec), 3e6);
    if (G_IS_PARAM_SPEC_UINT64(spec)) return any_number(G_PARAM_SPEC_UINT64(spec), 3e6);
    if (G_IS_PARAM_SPEC_DOUBLE(spec)) return any_number(G_PARAM_SPEC_DOUBLE(spec), 2.5);
    if (G_IS_PARAM_SPEC_ENUM(spec)) {
      const GEnumClass* choices = G_PARAM_SPEC_ENUM(spec)->enum_class;
      return any_of(std::span(choices->values, choices->n_values)).value_nick;
    }
    if (spec->value_type == GST_TYPE_ARRAY) {
      return any_text({"<>", "<0,0,8,8>", "<3,5,1000,1>", "<500,500,2,2>", "<1,2>"});
    }
    return any_text({"", "not a rig", usual_rig, usual_rig + "i w64 h48 f0 v70 p30\n",
                     "p f1 w40 h40 v100\ni w64 h48 f2 v190\n", rig_file_});
  }

  void change_property() {
    const auto all = objects();
    auto* object = G_OBJECT(all[below(all.size())].get());
    const auto specs = own_properties(object);
    if (specs.empty()) return;
    GParamSpec* spec = any_of(specs);
    if (std::string_view(spec->name) == "uris") {
      std::vector<std::string> uris(below(4));
      for (auto& uri : uris)
        uri = scratch_ / any_text({"clip.mkv", "twice.m3u", "rig.pto", "none"});
      gst::set_uris(element_, uris);
      return;
    }
    const std::string value = any_value(spec);
    note(spec->name + ("=" + value));
    gst_util_set_object_arg(object, spec->name, value.c_str());
  }

  /// Of a view, or else of the output or some inputs.
  void change_caps(GstElement* view = nullptr) {
    const std::string size =
        any_text({"width=64,height=48", "width=32,height=24", "width=132,height=99",
                  "width=33,height=25", "width=1,height=1"});
    const std::string format =
        any_text({"I420", "NV12", "RGBA", "BGRx", "P010_10LE", "YUY2", "GRAY8"});
    const std::string rate = any_text({"100/1", "100/1", "30000/1001", "240/1", "0/1"});
    if (view != nullptr || inputs_.empty() || below(3) == 0) {
      const std::string caps = "video/x-raw(ANY)" + any_text({"", "," + size, ",format=" + format,
                                                              ",framerate=" + rate});
      note("output " + caps);
      set_caps(view != nullptr ? view : pipeline_.element("caps"), caps);
      return;
    }
    const std::string caps = "video/x-raw,format=" + format + "," + size + ",framerate=" + rate;
    note("input " + caps);
    std::ranges::shuffle(inputs_, random_);
    for (const Input& input : std::span(inputs_).first(below(3) == 0 ? 1 : inputs_.size())) {
      set_caps(input.filter, caps);
    }
  }

  void seek() {
    const double rate = any_of(std::array{1.0, 1.0, 1.0, 2.0, 0.5, -1.0});
    const GstClockTime start = below(1000) * GST_MSECOND;
    const bool bounded = rate < 0 || below(4) == 0;
    note("seek at rate " + std::to_string(rate));
    gst_element_seek(pipeline_.get(), rate, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, GST_SEEK_TYPE_SET,
                     start, GST_SEEK_TYPE_SET,
                     bounded ? start + below(500) * GST_MSECOND : GST_CLOCK_TIME_NONE);
  }

  /// Of one input, or of all with one sequence number.
  void flush() {
    if (GST_STATE(element_) < GST_STATE_PAUSED) return;
    std::vector<GstElement*> sources(inputs_.size());
    std::ranges::transform(inputs_, sources.begin(), &Input::source);
    if (sources.empty()) sources.push_back(element_);
    if (below(2) == 0) sources = {any_of(sources)};
    note("flush " + std::to_string(sources.size()));
    const guint32 number = gst_util_seqnum_next();
    // As for an event sent to the pipeline: the sinks will change its state.
    GST_STATE_LOCK(pipeline_.get());
    for (const bool start : {true, false}) {
      for (GstElement* source : sources) {
        GstEvent* event = start ? gst_event_new_flush_start() : gst_event_new_flush_stop(TRUE);
        gst_event_set_seqnum(event, number);
        gst_element_send_event(source, event);
      }
    }
    GST_STATE_UNLOCK(pipeline_.get());
  }

  /// An EOS event sent to a source would wait for its thread, which may be blocked.
  void end_stream() {
    if (inputs_.empty()) return;
    note("end");
    ending_ = any_of(inputs_).source;
  }

  void act() {
    const int choice = below(has_views() ? 31 : 21);
    if (choice < 2) {
      set_state(
          any_of(std::array{GST_STATE_NULL, GST_STATE_READY, GST_STATE_PAUSED, GST_STATE_PAUSED}));
    } else if (choice < 6) {
      set_state(GST_STATE_PLAYING);
    } else if (choice < 8) {
      seek();
    } else if (choice < 9) {
      flush();
    } else if (choice < 12) {
      change_caps();
    } else if (choice < 13) {
      request_pad(factory_ == "gpuadd" ? "mask" : any_text({"sink_0", "sink_1", "sink_2"}));
    } else if (choice < 14) {
      release_pad();
    } else if (choice < 15) {
      end_stream();
    } else if (choice < 21) {
      change_property();
    } else {
      act_on_view();
    }
  }

  std::string factory_;
  std::mt19937 random_;
  bool live_;
  Scratch scratch_;
  std::string rig_file_ = scratch_.write("rig.pto", usual_rig);
  std::atomic<int> frames_ = 0;
  std::atomic<GstElement*> ending_ = nullptr;  ///< The source whose next buffer ends its stream.
  std::string failure_;
  Pipeline pipeline_;
  GstElement* element_;
  std::vector<Input> inputs_;
  std::vector<View> views_;
};

void assert_nothing_leaked() {
  GList* tracers = gst_tracing_get_active_tracers();
  fail_unless(tracers != nullptr, "the leaks tracer is not running");
  GstStructure* report = nullptr;
  g_signal_emit_by_name(tracers->data, "get-live-objects", &report);
  g_list_free_full(tracers, gst_object_unref);
  const GValue* objects = gst_structure_get_value(report, "live-objects-list");
  int leaks = 0;
  for (guint i = 0; i < gst_value_list_get_size(objects); ++i) {
    const GstStructure* leak = gst_value_get_structure(gst_value_list_get_value(objects, i));
    const std::string text = gst::take_string(gst_structure_to_string(leak));
    // A demuxer that is stopped as it starts may leak a track's codec tag. We hold tags only in
    // events, which would be listed too.
    if (text.find("(taglist)") != std::string::npos && text.find("-codec") != std::string::npos)
      continue;
    std::cerr << "leaked: " << text << '\n';
    ++leaks;
  }
  fail_unless_equals_int(leaks, 0);
  gst_structure_free(report);
}

void stress(const std::string& factory) {
  // videotestsrc's timestamps wrap around if it negotiates while it plays backwards.
  gst_check_add_log_filter("GStreamer", G_LOG_LEVEL_CRITICAL,
                           g_regex_new("^gst_object_sync_values: .*timestamp",
                                       GRegexCompileFlags(0), GRegexMatchFlags(0), nullptr),
                           nullptr, nullptr, nullptr);
  unsigned first = 1;
  unsigned count = 2;
  if (const char* seeds = g_getenv("SEAMLINE_STRESS_SEEDS")) {
    std::istringstream(seeds) >> first >> count;
  }
  int frames = 0;
  for (unsigned seed = first; seed < first + count; ++seed) {
    std::cerr << factory << ", seed " << seed << '\n';
    frames += Stress(factory, seed).run();
  }
  std::cout << "figure: " << factory << " gave " << frames << " frames under stress\n";
  assert_nothing_leaked();
}

BACKEND_TEST(stress, stitchmask) { stress("stitchmask"); }
BACKEND_TEST(stress, stitchsrc, needs_element("audiomixer")) { stress("stitchsrc"); }
BACKEND_TEST(stress, rigtestsrc) { stress("rigtestsrc"); }
BACKEND_TEST(stress, stereossd) { stress("stereossd"); }
BACKEND_TEST(stress, gpuflip) { stress("gpuflip"); }
BACKEND_TEST(stress, gpureduce) { stress("gpureduce"); }
BACKEND_TEST(stress, gpuadd) { stress("gpuadd"); }
BACKEND_TEST(stress, scoreboard) { stress("scoreboard"); }

PLAIN_TEST(stress, those_are_all_the_elements) {
  GList* elements = gst_registry_get_feature_list_by_plugin(gst_registry_get(), "seamline");
  fail_unless_equals_int(g_list_length(elements), 8);
  gst_plugin_feature_list_free(elements);
}

}  // namespace
}  // namespace seamline::test
