#include "tools/serve/metrics.h"

#include <unistd.h>

#include <fstream>

#include "core/rig/rig_rules.h"

namespace seamline::serve {
namespace {

class MetricsText {
 public:
  /// A name that ends in _total is a counter's.
  void add(const std::string& name, const char* help, double value) {
    declare(name, help);
    text_ += "seamline_" + name + ' ' + number_text(value) + '\n';
  }

  /// One for each item, labelled by its `key`, which is a name or a number with nothing to escape.
  void add_each(const std::string& name, const char* help, const Json& items, const char* label,
                const char* key, const std::function<double(const Json&)>& value) {
    if (!items.empty()) declare(name, help);
    for (const Json& item : items) {
      const std::string id =
          item[key].is_string() ? item[key].get<std::string>() : item[key].dump();
      text_.append("seamline_").append(name).append("{").append(label).append("=\"").append(id);
      text_.append("\"} ").append(number_text(value(item))).append("\n");
    }
  }

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  void declare(const std::string& name, const char* help) {
    text_ += "# HELP seamline_" + name + ' ' + help + "\n# TYPE seamline_" + name +
             (name.ends_with("_total") ? " counter\n" : " gauge\n");
  }

  std::string text_;
};

double resident_bytes() {
  double size = 0;
  double resident = 0;
  std::ifstream("/proc/self/statm") >> size >> resident;
  return resident * static_cast<double>(sysconf(_SC_PAGESIZE));
}

}  // namespace

std::string metrics_of(Service& service) {
  const Json state = service.state();
  const auto field = [](const char* name, double scale = 1) {
    return [=](const Json& item) { return scale * item[name].get<double>(); };
  };
  const auto is_live = [](const Json& item) { return item["state"] == "live" ? 1.0 : 0.0; };
  const auto stats = service.studio().stats();
  const auto count = [&](const char* name) {
    guint64 value = 0;
    if (stats) gst_structure_get_uint64(stats.get(), name, &value);
    return static_cast<double>(value);
  };

  MetricsText metrics;
  metrics.add("healthy", "1 while every view's frames are leaving.", state["healthy"] ? 1 : 0);
  metrics.add("frames_total", "Moments at which any view was drawn.", count("frames"));
  metrics.add("copied_frames_total",
              "Moments at which a frame was copied to or from the GPU, as a preview's is.",
              count("copied"));
  metrics.add("render_time_median_seconds", "Over the last 1000 frames.",
              1e-9 * count("render-time-p50"));
  metrics.add("render_time_p99_seconds", "Over the last 1000 frames.",
              1e-9 * count("render-time-p99"));
  metrics.add_each("camera_up", "1 while the camera's frames are on time.", state["cameras"],
                   "camera", "number", is_live);
  const auto of_views = [&](const char* name, const char* help, const char* key) {
    metrics.add_each(name, help, state["views"], "view", "name", field(key));
  };
  of_views("view_frames_total", "Frames that were encoded.", "frames");
  of_views("view_dropped_frames_total", "Frames that the computer had no time for.",
           "dropped-frames");
  const auto of_outputs = [&](const char* name, const char* help, const auto& value) {
    metrics.add_each(name, help, state["outputs"], "output", "id", value);
  };
  of_outputs("output_on", "1 if the operator wants it.",
             [](const Json& item) { return item["on"] ? 1.0 : 0.0; });
  of_outputs("output_up", "1 while it is live.", is_live);
  of_outputs("output_bytes_total", "Of coded video and audio.", field("bytes"));
  of_outputs("output_failures_total", "Times that it has gone down.", field("failures"));
  of_outputs("output_dropped_frames_total", "Frames that its disk or network was too slow for.",
             field("dropped-frames"));
  metrics.add("disk_free_bytes", "On the fullest of the recordings' disks.",
              state["disk"]["free-bytes"]);
  metrics.add("preview_clients", "Open feeds of previews.",
              static_cast<double>(service.preview_clients()));
  metrics.add("resident_memory_bytes", "Of the process.", resident_bytes());
  return metrics.text();
}

}  // namespace seamline::serve
