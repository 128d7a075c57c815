#include "tests/elements/studio.h"

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <utility>

#include "tests/elements/harness.h"

namespace seamline::test {

std::string three_camera_rig(const std::string& more_for_last, int first_yaw) {
  const auto camera = [](int yaw, const std::string& more) {
    return R"({"size": [64, 64], "lens": {"model": "rectilinear", "fov": 90}, "rotation": {"yaw": )" +
           std::to_string(yaw) + "}" + more + "}";
  };
  return R"({"version": 1, "output": {"projection": "equirectangular", "size": [36, 4], "fov": 180},
             "cameras": [)" +
         camera(first_yaw, "") + "," + camera(0, "") + "," + camera(60, more_for_last) + "]}";
}

GstBuffer* numbered_frame(int number, int side) {
  const std::vector<std::uint32_t> pixels(static_cast<std::size_t>(side) * side,
                                          0xFF000000U | (number + 1));
  return gst_buffer_new_memdup(pixels.data(), 4 * pixels.size());
}

Shot::Shot(const Sample& panorama) : time(GST_BUFFER_PTS(panorama.buffer())) {
  const auto pixels = panorama.plane();
  if (pixels.size() != sizeof numbers * 4) throw std::runtime_error("the panorama is not 36x4");
  std::memcpy(numbers.data(), &pixels[sizeof numbers * 2], sizeof numbers);
  for (int& number : numbers) number = (number & 0xFFFFFF) - 1;
}

Studio::Studio(const std::string& properties, const std::string& rig) : bus_(gst_bus_new()) {
  const std::string description =
      "stitchmask blend=none exposure=off seam=fixed parallax=off backend=" + backend() + " " +
      properties;
  const auto stitch =
      adopt(GST_ELEMENT(gst_object_ref_sink(gst_parse_launch(description.c_str(), nullptr))));
  g_object_set(stitch.get(), "rig-data", rig.c_str(), nullptr);
  gst_element_set_bus(stitch.get(), bus_.get());
  for (int i = 0; i < 3; ++i) {
    harnesses_[i] = gst_harness_new_with_element(
        stitch.get(), ("sink_" + std::to_string(i)).c_str(), i == 0 ? "src" : nullptr);
    gst_harness_set_upstream_latency(harnesses_[i], delay);
  }
  gst_harness_set_sink_caps_str(harness(), "video/x-raw,format=RGBA,framerate=30/1");
  clock_ = adopt(gst_harness_get_testclock(harness()));
  gst_harness_use_testclock(harness());
  gst_harness_query_latency(harness());
}

Studio::~Studio() {
  gst_element_set_state(harness()->element, GST_STATE_NULL);
  gst_element_set_bus(harness()->element, nullptr);
  gst_bus_set_flushing(bus_.get(), TRUE);
  for (int i = 2; i >= 0; --i) gst_harness_teardown(harnesses_[i]);
}

GObject* Studio::pad(int camera) const {
  return G_OBJECT(GST_PAD_PEER(harnesses_[camera]->srcpad));
}

void Studio::push(int index) {
  Camera& camera = cameras[index];
  const int number = camera.next++;
  if (!camera.on) return;
  if (std::exchange(sides_[index], camera.side) != camera.side) {
    gst_harness_set_src_caps(
        harnesses_[index],
        gst_caps_new_simple("video/x-raw", "format", G_TYPE_STRING, "RGBA", "width", G_TYPE_INT,
                            camera.side, "height", G_TYPE_INT, camera.side, "framerate",
                            GST_TYPE_FRACTION, 30, 1, nullptr));
  }
  GstBuffer* frame = numbered_frame(number, camera.side);
  GST_BUFFER_PTS(frame) = camera.time_of(number);
  if (gst_harness_push(harnesses_[index], frame) != GST_FLOW_OK) {
    throw std::runtime_error("a frame was refused: " + news());
  }
}

void Studio::wait_until(std::int64_t time, std::vector<Shot>& shots) {
  auto* clock = clock_.get();
  while (true) {
    // The stitcher waits on the clock only when it has done all that it can.
    GstClockID wait = nullptr;
    gst_test_clock_wait_for_next_pending_id(clock, &wait);
    const auto deadline = static_cast<std::int64_t>(gst_clock_id_get_time(wait));
    gst_clock_id_unref(wait);
    while (const auto frame = adopt(gst_harness_try_pull(harness()))) {
      const auto caps = adopt(gst_pad_get_current_caps(harness()->sinkpad));
      shots.emplace_back(Sample(gst_sample_new(frame.get(), caps.get(), nullptr, nullptr)));
      shots.back().left_at = now_;
    }
    now_ = std::max(now_, std::min(deadline, time));
    gst_test_clock_set_time(clock, now_);
    if (deadline > time) return;
    if (GstClockID done = gst_test_clock_process_next_clock_id(clock)) gst_clock_id_unref(done);
  }
}

std::vector<Shot> Studio::run(std::int64_t duration, std::int64_t step) {
  const std::int64_t end = now_ + duration;
  const auto arrival = [](const Camera& camera) { return camera.time_of(camera.next) + delay; };
  std::vector<Shot> shots;
  while (true) {
    const auto first = std::ranges::min_element(cameras, {}, arrival);
    if (arrival(*first) > end) break;
    if (arrival(*first) > now_ + step) wait_until(arrival(*first), shots);
    push(static_cast<int>(first - cameras.begin()));
  }
  wait_until(end, shots);
  return shots;
}

Owned<GstStructure> Studio::stats() const {
  GstStructure* stats = nullptr;
  g_object_get(element(), "stats", &stats, nullptr);
  return adopt(stats);
}

Owned<GstStructure> Studio::stats(int camera) const {
  return adopt(gst_structure_copy(gst_value_get_structure(
      gst_value_array_get_value(gst_structure_get_value(stats().get(), "cameras"), camera))));
}

std::string Studio::news() {
  std::string news;
  while (const auto message = adopt(gst_bus_pop(bus_.get()))) {
    const GstStructure* content = gst_message_get_structure(message.get());
    std::string item;
    if (gst_message_has_name(message.get(), "stitchmask")) {
      item = field(content, "camera") + " " + field(content, "state");
    } else if (message->type == GST_MESSAGE_QOS) {
      item = "qos";
    } else if (message->type == GST_MESSAGE_WARNING || message->type == GST_MESSAGE_ERROR) {
      GError* error = nullptr;
      gst_structure_get(content, "gerror", G_TYPE_ERROR, &error, nullptr);
      item = std::string(GST_MESSAGE_TYPE_NAME(message.get())) + ": " + adopt(error)->message;
    }
    if (!item.empty()) news += (news.empty() ? "" : ", ") + item;
  }
  return news;
}

std::string field(const GstStructure* structure, const char* name) {
  const GValue* value = gst_structure_get_value(structure, name);
  if (value == nullptr) throw std::runtime_error(std::string("there is no field ") + name);
  return G_VALUE_HOLDS_STRING(value) ? g_value_get_string(value)
                                     : gst::take_string(gst_value_serialize(value));
}

}  // namespace seamline::test
