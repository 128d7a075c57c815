#include "gst/stitchmask/stats.h"

#include <algorithm>
#include <utility>

#include "core/rig/rig_rules.h"
#include "gst/gobject/errors.h"
#include "gst/plugin.h"

namespace seamline::gst {
namespace {

constexpr std::size_t recent_frames = 1000;

const char* name_of(CameraState state) {
  constexpr std::array names{"waiting", "live", "late", "lost", "disabled"};
  return names[static_cast<int>(state)];
}

}  // namespace

void StitchStats::reset(int inputs) {
  const std::scoped_lock lock(mutex_);
  counts_ = {};
  counts_.cameras.resize(inputs);
}

void StitchStats::set_properties(Owned<GstStructure> in_force) {
  const std::scoped_lock lock(mutex_);
  counts_.properties = std::move(in_force);
}

void StitchStats::count_selection(std::span<const SelectedFrame> selection,
                                  GstClockTime running_time, bool is_shown) {
  std::vector<int> changed;
  {
    const std::scoped_lock lock(mutex_);
    counts_.cameras.resize(selection.size());
    for (int input = 0; input < std::ssize(selection); ++input) {
      const SelectedFrame& pick = selection[input];
      Camera& camera = counts_.cameras[input];
      if (std::exchange(camera.state, pick.state) != pick.state) changed.push_back(input);
      camera.skew = pick.skew;
      if (!is_shown || !pick.buffer) continue;
      const guint64 last = std::exchange(camera.number, pick.number);
      camera.repeated += pick.number == last ? 1 : 0;
      camera.dropped += pick.number > last ? pick.number - last - 1 : 0;
    }
  }
  // Unlocked, since a handler may well read `stats`.
  for (const int input : changed) {
    GST_INFO_OBJECT(element_, "camera %d is %s", input, name_of(selection[input].state));
    GstStructure* change = gst_structure_new("stitchmask", "camera", G_TYPE_INT, input, "state",
                                             G_TYPE_STRING, name_of(selection[input].state),
                                             "running-time", G_TYPE_UINT64, running_time, nullptr);
    gst_element_post_message(element_, gst_message_new_element(GST_OBJECT(element_), change));
  }
}

void StitchStats::count_render(GstClockTime time, std::span<const double> gains) {
  const std::scoped_lock lock(mutex_);
  if (counts_.render_times.size() < recent_frames) counts_.render_times.emplace_back();
  counts_.render_times[counts_.frames++ % recent_frames] = time;
  for (std::size_t i = 0; i < std::min(gains.size(), counts_.cameras.size()); ++i) {
    counts_.cameras[i].gain = gains[i];
  }
}

void StitchStats::count_skips(guint64 frames) {
  const std::scoped_lock lock(mutex_);
  counts_.skipped += frames;
}

void StitchStats::count_copy() {
  const std::scoped_lock lock(mutex_);
  ++counts_.copied;
}

void StitchStats::post_misalignment(const Misalignment& moved, int input, bool is_corrected,
                                    GstClockTime running_time) const {
  GstStructure* news = gst_structure_new(
      "stitchmask-alignment", "camera", G_TYPE_INT, moved.camera, "input", G_TYPE_INT, input,
      "degrees", G_TYPE_DOUBLE, moved.degrees, "corrected", G_TYPE_BOOLEAN,
      is_corrected ? TRUE : FALSE, "running-time", G_TYPE_UINT64, running_time, nullptr);
  gst_element_post_message(element_, gst_message_new_element(GST_OBJECT(element_), news));
  post_warning(element_, "Camera " + std::to_string(moved.camera) + " has moved, and points " +
                             number_text(std::round(10 * moved.degrees) / 10) +
                             " degrees from where the rig says. " +
                             (is_corrected ? "Its picture is turned back"
                                           : "recalibrate=auto would turn its picture back"));
}

std::uint64_t StitchStats::frames() const {
  const std::scoped_lock lock(mutex_);
  return counts_.frames;
}

bool StitchStats::is_showing(int input) const {
  const std::scoped_lock lock(mutex_);
  if (input >= std::ssize(counts_.cameras)) return false;
  const CameraState state = counts_.cameras[input].state;
  return state == CameraState::live || state == CameraState::late;
}

GstClockTime StitchStats::render_time(double share) const {
  std::unique_lock lock(mutex_);
  std::vector<GstClockTime> times = counts_.render_times;
  lock.unlock();
  if (times.empty()) return 0;
  const auto rank = times.begin() + static_cast<std::ptrdiff_t>(share * (times.size() - 1));
  std::ranges::nth_element(times, rank);
  return *rank;
}

Owned<GstStructure> StitchStats::structure() const {
  const GstClockTime median = render_time(0.5);
  const GstClockTime worst = render_time(0.99);
  const std::scoped_lock lock(mutex_);
  auto stats = adopt(counts_.properties ? gst_structure_copy(counts_.properties.get())
                                        : gst_structure_new_empty("stats"));
  gst_structure_set_name(stats.get(), "application/x-stitchmask-stats");
  gst_structure_set(stats.get(), "frames", G_TYPE_UINT64, counts_.frames, "skipped", G_TYPE_UINT64,
                    counts_.skipped, "copied", G_TYPE_UINT64, counts_.copied, "render-time-p50",
                    G_TYPE_UINT64, median, "render-time-p99", G_TYPE_UINT64, worst, nullptr);
  GValue cameras = G_VALUE_INIT;
  gst_value_array_init(&cameras, counts_.cameras.size());
  for (const Camera& camera : counts_.cameras) {
    GValue entry = G_VALUE_INIT;
    g_value_init(&entry, GST_TYPE_STRUCTURE);
    g_value_take_boxed(
        &entry, gst_structure_new("camera", "state", G_TYPE_STRING, name_of(camera.state), "skew",
                                  G_TYPE_INT64, camera.skew, "repeated", G_TYPE_UINT64,
                                  camera.repeated, "dropped", G_TYPE_UINT64, camera.dropped, "gain",
                                  G_TYPE_DOUBLE, camera.gain, nullptr));
    gst_value_array_append_and_take_value(&cameras, &entry);
  }
  gst_structure_take_value(stats.get(), "cameras", &cameras);
  return stats;
}

}  // namespace seamline::gst
