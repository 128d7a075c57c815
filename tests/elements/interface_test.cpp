// What users' pipelines and scripts rely on. tests/interface/names.txt lists it, and only grows.
#include <gst/base/gstbasetransform.h>
#include <gst/base/gstpushsrc.h>
#include <gst/video/gstvideoaggregator.h>

#include <algorithm>
#include <fstream>
#include <set>
#include <span>
#include <sstream>

#include "tests/elements/harness.h"
#include "tests/elements/stitching.h"

namespace seamline::test {
namespace {

/// The interface as it is, with a line for each thing.
class Survey {
 public:
  void note(std::initializer_list<std::string> words) {
    std::string line;
    for (const std::string& word : words) line.append(line.empty() ? "" : " ").append(word);
    lines_.insert(line);
  }

  void note_element(GstElementFactory* factory) {
    const std::string name = GST_OBJECT_NAME(factory);
    const auto element = adopt(gst_element_factory_create(factory, nullptr));
    note({"element", name});
    note_type(name, G_OBJECT_TYPE(element.get()));
    for (GList* each = gst_element_get_pad_template_list(element.get()); each; each = each->next) {
      auto* pad = GST_PAD_TEMPLATE(each->data);
      note({"element", name, "pad", pad->name_template,
            pad->direction == GST_PAD_SRC ? "out" : "in",
            pad->presence == GST_PAD_ALWAYS ? "always" : "request"});
      const GType type = GST_PAD_TEMPLATE_GTYPE(pad);
      if (type != G_TYPE_NONE) note_type(name + ':' + pad->name_template, type);
    }
  }

  void note_fields(const std::string& name, const GstStructure* structure) {
    for (int i = 0; i < gst_structure_n_fields(structure); ++i) {
      const char* field = gst_structure_nth_field_name(structure, i);
      const GValue* value = gst_structure_get_value(structure, field);
      std::string type;
      if (GST_VALUE_HOLDS_ARRAY(value)) {
        value = gst_value_array_get_value(value, 0);
        type = "array of ";
      }
      note({"field", name, field, type + G_VALUE_TYPE_NAME(value)});
      if (GST_VALUE_HOLDS_STRUCTURE(value)) {
        note_fields(name + ':' + field, gst_value_get_structure(value));
      }
    }
  }

  /// Waits for the first message of this name.
  void note_message(const Pipeline& pipeline, const char* name) {
    const auto bus = adopt(gst_element_get_bus(pipeline.get()));
    while (const auto message =
               adopt(gst_bus_timed_pop_filtered(bus.get(), 60 * GST_SECOND, GST_MESSAGE_ELEMENT))) {
      if (!gst_message_has_name(message.get(), name)) continue;
      note_fields(std::string("message:") + name, gst_message_get_structure(message.get()));
      return;
    }
  }

  /// Reads the flags at the start of each line of the command's help.
  void note_command(const char* kind, const std::string& command) {
    const Finished help = run_program({"seamline", command, "--help"});
    fail_unless(help.status == 0, "%s", help.err.c_str());
    std::istringstream lines(help.out);
    for (std::string line; std::getline(lines, line);) {
      std::ranges::replace(line, ',', ' ');
      std::ranges::replace(line, '=', ' ');
      std::istringstream words(line);
      for (std::string word; words >> word && word[0] == '-';) note({kind, command, word});
    }
  }

  /// Leaves what it found in the build folder, from where new lines are added to the list.
  void expect_all_promised(const std::string& kind) const {
    std::ofstream found(build_path("tests/" + kind + ".names"));
    for (const std::string& line : lines_) found << line << '\n';
    found.close();
    std::istringstream promised(read_file(source_path("tests/interface/names.txt")));
    std::string broken;
    int count = 0;
    for (std::string line; std::getline(promised, line);) {
      if (!line.starts_with(kind + ' ')) continue;
      ++count;
      if (!lines_.contains(line) && broken.size() < 1000) broken.append("\n").append(line);
    }
    fail_unless(count > 0);
    fail_unless(broken.empty(), "These are gone, or have changed:%s", broken.c_str());
  }

 private:
  /// GStreamer's base classes differ between its versions.
  static bool is_ours(GType type) {
    const std::array bases{GST_TYPE_VIDEO_AGGREGATOR, GST_TYPE_VIDEO_AGGREGATOR_PAD, GST_TYPE_BIN,
                           GST_TYPE_BASE_TRANSFORM, GST_TYPE_PUSH_SRC};
    return std::ranges::none_of(bases, [&](GType base) { return g_type_is_a(base, type); });
  }

  void note_type(const std::string& name, GType type) {
    if (!is_ours(type)) return;
    guint count = 0;
    GParamSpec** specs =
        g_object_class_list_properties(G_OBJECT_CLASS(g_type_class_ref(type)), &count);
    for (GParamSpec* spec : std::span(specs, count)) {
      if (is_ours(spec->owner_type)) note_property(name, spec);
    }
    g_free(static_cast<void*>(specs));
    guint* signals = g_signal_list_ids(type, &count);
    for (const guint id : std::span(signals, count)) {
      GSignalQuery signal;
      g_signal_query(id, &signal);
      std::string types = g_type_name(signal.return_type);
      for (const GType argument : std::span(signal.param_types, signal.n_params)) {
        types.append(" ").append(g_type_name(argument));
      }
      note({"element", name, "signal", signal.signal_name, types});
    }
    g_free(signals);
  }

  void note_property(const std::string& owner, GParamSpec* spec) {
    const std::string start = "element " + owner + " property " + spec->name;
    note({start, g_type_name(spec->value_type)});
    if ((spec->flags & GST_PARAM_CONTROLLABLE) != 0) note({start, "is controllable"});
    if ((spec->flags & GST_PARAM_MUTABLE_PLAYING) != 0) note({start, "may change while playing"});
    if ((spec->flags & G_PARAM_WRITABLE) != 0) note({start, "is writable"});
    if (!G_IS_PARAM_SPEC_ENUM(spec)) return;
    const GEnumClass* choices = G_PARAM_SPEC_ENUM(spec)->enum_class;
    for (const GEnumValue& choice : std::span(choices->values, choices->n_values)) {
      note({start, "value", choice.value_nick, std::to_string(choice.value)});
    }
  }

  std::set<std::string> lines_;
};

PLAIN_TEST(interface, elements_keep_their_pads_properties_and_signals, needs_source()) {
  Survey survey;
  GList* features = gst_registry_get_feature_list_by_plugin(gst_registry_get(), "seamline");
  for (GList* each = features; each != nullptr; each = each->next) {
    survey.note_element(GST_ELEMENT_FACTORY(each->data));
  }
  gst_plugin_feature_list_free(features);
  survey.expect_all_promised("element");
}

PLAIN_TEST(interface, messages_and_stats_keep_their_fields, needs_source()) {
  Survey survey;
  Pipeline stitching(
      "stitchmask name=s ! gpureduce ! appsink name=out "
      "rigtestsrc camera=0 num-buffers=1 ! s.sink_0 rigtestsrc camera=1 num-buffers=1 ! s.sink_1");
  set_rig_everywhere(stitching, two_camera_rig);
  stitching.play();
  survey.note_message(stitching, "stitchmask");
  survey.note_message(stitching, "gpureduce");
  const Sample frame = stitching.pull();
  survey.note_fields("GpuReduceMeta", gst_custom_meta_get_structure(gst_buffer_get_custom_meta(
                                          frame.buffer(), "GpuReduceMeta")));
  GstStructure* stats = nullptr;
  g_object_get(stitching.element("s"), "stats", &stats, nullptr);
  survey.note_fields("stats", adopt(stats).get());

  Pipeline failing("stitchsrc name=s is-live=true uris=\"<missing-0, missing-1>\" ! fakesink");
  failing.set("s", "rig-data", two_camera_rig);
  failing.play();
  survey.note_message(failing, "stitchsrc");
  survey.expect_all_promised("field");
}

PLAIN_TEST(interface, commands_keep_their_flags, needs_source()) {
  Survey survey;
  for (const char* command :
       {"bench", "check", "convert", "depth", "encoder", "project", "stitch"}) {
    survey.note_command("command", command);
  }
  survey.expect_all_promised("command");
}

PLAIN_TEST(interface, calibrate_keeps_its_flags, needs_source(),
           needs_program("seamline-calibrate")) {
  Survey survey;
  survey.note_command("optional-command", "calibrate");
  survey.expect_all_promised("optional-command");
}

}  // namespace
}  // namespace seamline::test
