// The recorder, in a pipeline whose faults the test makes.
#include "tools/output/recorder.h"

#include <gst/app/gstappsink.h>

#include <algorithm>
#include <array>
#include <memory>

#include "gst/input/wiring.h"
#include "tests/elements/harness.h"
#include "tests/elements/pipeline.h"
#include "tests/elements/playback.h"
#include "tools/output/video_encoder.h"
#include "tools/output/whole_fragments.h"

namespace seamline::test {
namespace {

constexpr std::array<const char*, 4> video_extensions{".mp4", ".mov", ".mkv", ".webm"};

/// Numbered frames and a tone, on their way into a file that is marked as a sphere.
class Session {
 public:
  struct Setup {
    bool live = true;
    int fps = 25;
    std::string after_source = "identity";
    std::string before_encoder = "identity";
    std::string after_sound = "identity sleep-time=1000";
    bool has_room_for_metadata = true;
  };

  Session(const fs::path& file, const Setup& setup)
      : container_(output::container_of(file)), pipeline_("pipeline.( identity )") {
    if (!setup.has_room_for_metadata) {
      container_.mark_as_sphere = [](std::string&, const SphereArea&) {
        throw std::runtime_error("no room");
      };
    }
    const std::string live = setup.live ? "is-live=true" : "";
    GstElement* source = gst_bin_new(nullptr);
    gst_bin_add(GST_BIN(pipeline_.get()), source);
    const auto add_stream = [&](const char* pad, const std::string& description) {
      GstElement* stream = output::add_described(GST_BIN(source), description);
      gst_element_add_pad(source, gst_ghost_pad_new(pad, gst::static_pad(stream, "src")));
    };
    add_stream("src", "videotestsrc name=picture " + live + " ! " + FrameNumbers::caps +
                          ",framerate=" + std::to_string(setup.fps) + "/1 ! " + setup.after_source);
    add_stream("audio", "audiotestsrc " + live + " ! " + setup.after_sound);
    numbers.paint_output_of(pipeline_.element("picture"));

    const auto encoder = output::make_video_encoder(
        {.codecs = std::string(container_.codecs), .width = 128, .height = 64, .live = setup.live});
    GstElement* chain = encoder_bin = gst_bin_new(nullptr);
    GstElement* first = output::add_described(GST_BIN(chain), setup.before_encoder);
    gst_bin_add(GST_BIN(chain), encoder.get());
    gst_element_link_pads_full(first, "src", encoder.get(), "sink", GST_PAD_LINK_CHECK_NOTHING);
    gst_element_add_pad(chain, gst_ghost_pad_new("sink", gst::static_pad(first, "sink")));
    gst_element_add_pad(chain, gst_ghost_pad_new("src", gst::static_pad(encoder.get(), "src")));
    recorder = std::make_unique<output::Recorder>(output::Recipe{
        .destination = {&container_, file, setup.live, SphereArea{{128, 64}, {128, 64}}},
        .encoder = chain,
        .sound = output::sound_encoder_for(container_)});
    recorder->attach(gst::static_pad(source, "src"), gst::static_pad(source, "audio"));
    // A pipeline hands out its clock before its base time. On a busy machine it is long before.
    gst_element_set_clock(pipeline_.get(), adopt(gst_system_clock_obtain()).get());
    gst_element_set_state(pipeline_.get(), GST_STATE_PAUSED);
    g_usleep(50000);
    gst_element_set_state(pipeline_.get(), GST_STATE_PLAYING);
  }

  void run_until(const std::function<bool()>& condition) {
    for (bool met = false; !met;) {
      met = condition();
      while (const auto message =
                 adopt(gst_bus_timed_pop(GST_ELEMENT_BUS(pipeline_.get()), 10 * GST_MSECOND))) {
        recorder->see(message.get());
      }
    }
  }

  void set_valve(const char* name, bool open) const {
    pipeline_.set(name, "drop", open ? "false" : "true");
  }

  /// The pad at which the file is written.
  [[nodiscard]] GstPad* disk() const {
    GstIterator* sinks =
        gst_bin_iterate_all_by_element_factory_name(GST_BIN(pipeline_.get()), "fakesink");
    GValue sink = G_VALUE_INIT;
    gst_iterator_next(sinks, &sink);
    GstPad* pad = gst::static_pad(GST_ELEMENT(g_value_get_object(&sink)), "sink");
    g_value_unset(&sink);
    gst_iterator_free(sinks);
    return pad;
  }

  /// Runs to the end, and returns the error, if there is one.
  std::string finish() {
    run_until([&] { return recorder->is_over(); });
    try {
      recorder->close();
    } catch (const std::exception& error) {
      return error.what();
    }
    return "";
  }

  FrameNumbers numbers;
  GstElement* encoder_bin = nullptr;
  std::unique_ptr<output::Recorder> recorder;

 private:
  output::Container container_;
  Pipeline pipeline_;
};

/// The file must have each frame that the recorder took, and sound for them.
void expect_all_kept(const fs::path& file, const output::Recorder& recorder) {
  const std::vector<int> frames = FrameNumbers::read(file);
  fail_unless(!frames.empty() && frames.size() == recorder.frames(), "%s has %zu of %zu frames",
              file.c_str(), frames.size(), recorder.frames());
  fail_unless_equals_int(frames.back() - frames.front() + 1,
                         recorder.frames() + recorder.dropped_frames());
  const std::vector<float> sound = sound_of(file, 8000);
  fail_unless(std::ranges::max(sound) > 0.5, "%s is silent", file.c_str());
  const double heard = static_cast<double>(sound.size()) / 8000;
  fail_unless(heard > recorder.seconds() - 0.1, "%s has %g s of sound for %g", file.c_str(), heard,
              recorder.seconds());
}

PLAIN_TEST(recorder, an_error_on_the_bus_keeps_a_live_recording, needs_recording_tools()) {
  for (const std::string extension : video_extensions) {
    const Scratch folder;
    const std::string file = folder / ("take" + extension);
    Session session(file, {.after_source = "identity error-after=21"});
    assert_contains(session.finish(), "as requested. What was stitched is kept in " + file);
    expect_all_kept(file, *session.recorder);
    assert_contains(probed(file), sphere_side_data);
  }
}

PLAIN_TEST(recorder, an_mp4_plays_with_no_error_after_any_write, needs_recording_tools()) {
  Pipeline pipeline(
      "videotestsrc num-buffers=9 ! video/x-raw,width=64,height=64,framerate=10/1 ! x264enc "
      "tune=zerolatency ! mp4mux fragment-duration=250 streamable=true ! appsink name=out "
      "sync=false");
  pipeline.play();
  const Scratch scratch;
  const fs::path path = scratch / "take.mp4";
  output::RecordingFile file(path, true);
  output::WholeFragments fragments;
  std::string given;
  int probes = 0;
  while (const auto sample =
             adopt(gst_app_sink_pull_sample(GST_APP_SINK(pipeline.element("out"))))) {
    GstBuffer* buffer = gst_sample_get_buffer(sample.get());
    std::string bytes(gst_buffer_get_size(buffer), 0);
    gst_buffer_extract(buffer, 0, bytes.data(), bytes.size());
    fragments.write(file, given.size(), bytes);
    given += bytes;
    if (read_file(path).find("moof") == std::string::npos) continue;
    assert_contains(probed(path), "nb_read_frames=");
    ++probes;
  }
  fail_unless(probes > 8, "%d", probes);
  fail_unless(read_file(path) == given);
}

PLAIN_TEST(recorder, an_encoder_that_fails_keeps_a_live_recording, needs_recording_tools()) {
  for (const std::string extension : video_extensions) {
    const Scratch folder;
    const std::string file = folder / ("take" + extension);
    Session session(file, {.before_encoder = "identity error-after=21"});
    assert_contains(session.finish(), "as requested. What was stitched is kept in " + file);
    // Up to four frames were still on their way through the encoder's bin.
    fail_unless(FrameNumbers::read(file).size() >= 16, "%s", file.c_str());
  }
}

PLAIN_TEST(recorder, metadata_that_cannot_be_written_costs_no_frame, needs_recording_tools()) {
  for (const std::string extension : video_extensions) {
    const Scratch folder;
    const std::string file = folder / ("take" + extension);
    Session session(file, {.has_room_for_metadata = false});
    session.run_until([&] { return session.recorder->frames() >= 20; });
    session.recorder->end();
    assert_text(
        session.finish(),
        "The 360 metadata cannot be written: no room. What was stitched is kept in " + file);
    expect_all_kept(file, *session.recorder);
  }
}

PLAIN_TEST(recorder, a_late_error_keeps_the_work_and_the_earlier_output, needs_recording_tools()) {
  for (const std::string extension : video_extensions) {
    Scratch folder;
    const fs::path earlier = folder.write("film" + extension, "earlier");
    const fs::path earlier_part = folder.write("film-partial" + extension, "earlier");
    Session session(earlier, {.live = false, .after_source = "identity error-after=41"});
    const std::string part = folder / ("film-partial-2" + extension);
    assert_contains(session.finish(), "What was stitched is kept in " + part);
    fail_unless_equals_int(session.recorder->frames(), 40);
    expect_all_kept(part, *session.recorder);
    assert_contains(probed(part), sphere_side_data);
    assert_text(read_file(earlier) + read_file(earlier_part), "earlierearlier");
  }
}

PLAIN_TEST(recorder, a_frame_that_would_stop_the_muxer_keeps_those_before,
           needs_recording_tools()) {
  const Scratch folder;
  Session session(folder / "film.mp4",
                  {.live = false, .before_encoder = "identity sleep-time=5000"});
  gst_pad_add_probe(
      gst::static_pad(session.encoder_bin, "src"), GST_PAD_PROBE_TYPE_BUFFER,
      [](GstPad*, GstPadProbeInfo* info, gpointer) {
        GstBuffer* frame = gst_buffer_make_writable(GST_PAD_PROBE_INFO_BUFFER(info));
        if (frame->pts % (3600 * GST_SECOND) > 2 * GST_SECOND) frame->pts = GST_CLOCK_TIME_NONE;
        info->data = frame;
        return GST_PAD_PROBE_OK;
      },
      nullptr, nullptr);
  const std::string part = folder / "film-partial.mp4";
  assert_contains(session.finish(), "no timestamp. What was stitched is kept in " + part);
  fail_unless(FrameNumbers::read(part).size() >= 45);
}

PLAIN_TEST(recorder, a_slow_encoder_costs_counted_frames_and_no_delay, needs_recording_tools()) {
  for (const std::string extension : {".mp4", ".mkv"}) {
    const Scratch folder;
    const fs::path file = folder / ("take" + extension);
    Session session(file, {.before_encoder = "identity sleep-time=160000"});
    session.run_until([&] { return session.numbers.count() >= 75; });
    const int filmed = session.numbers.count();
    session.recorder->end();
    assert_text(session.finish(), "");
    expect_all_kept(file, *session.recorder);
    // If frames had waited, the last would be number 19.
    fail_unless(FrameNumbers::read(file).back() > filmed - 35);
    fail_unless(session.recorder->dropped_frames() > 20);
  }
}

PLAIN_TEST(recorder, a_disk_that_stalls_costs_counted_frames, needs_recording_tools()) {
  const Scratch folder;
  Session session(folder / "take.mp4", {});
  session.run_until([&] { return fs::exists(folder / "take.mp4"); });
  output::Gate stall;
  stall.close(GST_PAD_PEER(session.disk()));
  const int filmed = session.numbers.count();
  session.run_until([&] { return session.numbers.count() >= filmed + 125; });
  stall.open();
  session.run_until([&] { return session.numbers.count() >= filmed + 150; });
  session.recorder->end();
  assert_text(session.finish(), "");
  expect_all_kept(folder / "take.mp4", *session.recorder);
  fail_unless(session.recorder->dropped_frames() > 0);
}

PLAIN_TEST(recorder, live_video_does_not_wait_for_sound_that_starts_late, needs_recording_tools()) {
  const Scratch folder;
  // The picture starts after time 0, as a camera's does.
  Session session(folder / "take.mp4", {.after_source = "valve name=start drop=true",
                                        .after_sound = "valve name=stall drop=true"});
  session.run_until([&] { return session.numbers.count() >= 5; });
  session.set_valve("start", true);
  session.run_until([&] { return fs::exists(folder / "take.mp4"); });
  session.set_valve("stall", true);
  const int filmed = session.numbers.count();
  session.run_until([&] { return session.numbers.count() >= filmed + 25; });
  session.recorder->end();
  assert_text(session.finish(), "");
  expect_all_kept(folder / "take.mp4", *session.recorder);
}

PLAIN_TEST(recorder, a_frame_plays_before_a_slow_cameras_next_but_one, needs_recording_tools()) {
  for (const std::string extension : {".mp4", ".mkv"}) {
    const Scratch folder;
    const fs::path file = folder / ("take" + extension);
    // The camera stalls after its second frame, so nothing else can push the first one out.
    Session session(file, {.fps = 1, .after_source = "valve name=stall"});
    session.run_until([&] { return session.recorder->frames() >= 2; });
    session.set_valve("stall", false);
    session.run_until([&] {
      return run_program({"ffprobe", "-select_streams", "v", "-show_frames", file})
                 .out.find("[FRAME]") != std::string::npos;
    });
    fail_unless_equals_int(session.recorder->frames(), 2);
  }
}

}  // namespace
}  // namespace seamline::test
