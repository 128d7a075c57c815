#include "gst/stitchmask/arrival_forecast.h"

#include <random>

#include "tests/elements/harness.h"

namespace seamline::test {
namespace {

constexpr std::int64_t usual_arrival = 16 * GST_MSECOND;
constexpr std::int64_t between_polls = 20 * GST_USECOND;

struct Waiting {
  int frames_caught = 0;
  std::int64_t longest_poll = 0;
};

/// Waits as the element does, for 200 frames that come when `arrival` says.
template <class Arrival>
Waiting wait_for_frames(gst::ArrivalForecast& forecast, Arrival arrival) {
  Waiting waiting;
  for (int frame = 0; frame < 200; ++frame) {
    const std::int64_t time = arrival(frame);
    const std::int64_t start = forecast.lead();
    std::int64_t now = start;
    for (; forecast.lead() > 0 && now > time; now -= between_polls) forecast.note_poll(now);
    const bool is_caught = forecast.lead() > time;
    forecast.note_frame(time, is_caught);
    waiting.frames_caught += is_caught ? 1 : 0;
    waiting.longest_poll = std::max(waiting.longest_poll, start - now);
  }
  return waiting;
}

PLAIN_TEST(arrivals, steady_cameras_are_polled_for_as_they_drift_and_stumble) {
  std::mt19937 random(1);
  gst::ArrivalForecast forecast;
  const Waiting waiting = wait_for_frames(forecast, [&](int frame) -> std::int64_t {
    const std::int64_t delay = frame % 20 == 19 ? 8000 : random() % 300;
    return usual_arrival - (10 * frame + delay) * GST_USECOND;
  });
  fail_unless(waiting.frames_caught >= 180, "%d", waiting.frames_caught);
  fail_unless(waiting.longest_poll <= gst::ArrivalForecast::longest_poll + between_polls);
}

PLAIN_TEST(arrivals, cameras_that_jitter_or_are_dead_cost_no_polling) {
  gst::ArrivalForecast forecast;
  const auto jitter = [](int frame) { return usual_arrival - frame % 3 * GST_MSECOND; };
  fail_unless_equals_int64(wait_for_frames(forecast, jitter).longest_poll, 0);
  wait_for_frames(forecast, [](int) { return usual_arrival; });
  wait_for_frames(forecast, [](int) { return -between_polls; });
  fail_unless_equals_int64(forecast.lead(), 0);
}

PLAIN_TEST(arrivals, polling_ends_when_the_clock_stands_still) {
  gst::ArrivalForecast forecast;
  wait_for_frames(forecast, [](int) { return usual_arrival; });
  const std::int64_t start = forecast.lead();
  fail_unless(start > usual_arrival);
  for (int i = 0; i < 2; ++i) forecast.note_poll(start);
  fail_unless_equals_int64(forecast.lead(), 0);
}

PLAIN_TEST(arrivals, an_element_that_loses_its_cameras_does_not_run_ahead) {
  gst::ArrivalForecast forecast;
  wait_for_frames(forecast, [](int) { return usual_arrival; });
  for (int frame = 0; frame < 20; ++frame) forecast.note_frame(forecast.lead(), true);
  fail_unless_equals_int64(forecast.lead(), 0);
}

}  // namespace
}  // namespace seamline::test
