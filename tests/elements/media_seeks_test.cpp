// Seeks in each kind of container, as a file and from a server.
#include <sys/stat.h>

#include <algorithm>
#include <cmath>
#include <fstream>

#include "gst/input/wiring.h"
#include "tests/elements/harness.h"
#include "tests/elements/media_server.h"
#include "tests/elements/numbered_clip.h"

namespace seamline::test {
namespace {

BACKEND_TEST(media_seeks, a_seek_counts_from_the_first_frame, needs_clips()) {
  const Scratch scratch;
  for (const std::string container : {"mkv", "mp4"}) {
    ClipPipeline pipeline(write_clip(scratch / ("late." + container),
                                     {h264_420 + "-g 15 -output_ts_offset 10", "30", 90, 3}));
    fail_unless_equals_int(frame_in(pipeline.pull()).number, 0);
    gint64 duration = 0;
    fail_unless(gst_element_query_duration(pipeline.get(), GST_FORMAT_TIME, &duration));
    fail_unless(std::abs(1e-9 * duration - 3) < 0.1, "%s lasts %f s", container.c_str(),
                1e-9 * duration);
    fail_unless(gst_element_seek_simple(pipeline.get(), GST_FORMAT_TIME,
                                        GstSeekFlags(GST_SEEK_FLAG_FLUSH | GST_SEEK_FLAG_ACCURATE),
                                        1700 * GST_MSECOND));
    const std::vector<Sample> rest = pipeline.pull_all();
    fail_unless_equals_int(frame_in(rest.at(0)).number, 51);
    fail_unless_equals_int(rest.size(), 39);
  }
}

/// As on a busy machine: data flows again before the thread that has sought goes on.
void delay_return_of_byte_seeks(GstElement* demuxer) {
  gst::add_probe(gst::static_pad(demuxer, "sink"), GST_PAD_PROBE_TYPE_EVENT_UPSTREAM,
                 [](GstPad* pad, GstPadProbeInfo* info) {
                   GstEvent* event = GST_PAD_PROBE_INFO_EVENT(info);
                   if (event->type != GST_EVENT_SEEK || gst::Seek(event).format != GST_FORMAT_BYTES)
                     return GST_PAD_PROBE_OK;
                   fail_unless(gst_pad_send_event(adopt(gst_pad_get_peer(pad)).get(), event));
                   g_usleep(50'000);
                   return GST_PAD_PROBE_HANDLED;
                 });
}

/// Each seek must give what playing through gives from that frame on.
void expect_seeks_as_played(const fs::path& file, const std::vector<int>& played) {
  ClipPipeline pipeline(file, "max-buffers=2 s.audio ! fakesink");
  gst::for_new_children(pipeline.get(), [](GstElement* child) {
    if (gst::is_of_class(gst_element_get_factory(child), "Demux"))
      delay_return_of_byte_seeks(child);
  });
  pipeline.pull();
  const int count = static_cast<int>(played.size());
  for (const int from : {count - 50, count / 2, 0, count * 2 / 3, count / 4, count - 10}) {
    const int end = std::min(from + 45, count);
    const int snap = from % 2 == 0 ? GST_SEEK_FLAG_KEY_UNIT : GST_SEEK_FLAG_ACCURATE;
    fail_unless(gst_element_seek(pipeline.get(), 1, GST_FORMAT_TIME,
                                 GstSeekFlags(GST_SEEK_FLAG_FLUSH | snap), GST_SEEK_TYPE_SET,
                                 from * GST_SECOND / 30, GST_SEEK_TYPE_SET, end * GST_SECOND / 30),
                "%s refuses", file.c_str());
    std::string found;
    std::string wanted;
    for (const Sample& sample : pipeline.pull_all()) {
      const ClipFrame frame = frame_in(sample);
      found +=
          std::to_string(std::lround(30 * frame.time)) + ":" + std::to_string(frame.number) + " ";
    }
    for (int i = from; i < end; ++i)
      wanted += std::to_string(i) + ":" + std::to_string(played[i]) + " ";
    fail_unless(found == wanted, "%s gives %s, not %s", file.filename().c_str(), found.c_str(),
                wanted.c_str());
  }
}

/// A demuxer pulls from a file, but a server's bytes are pushed to it.
class ServedFile {
 public:
  explicit ServedFile(const fs::path& file)
      : server_({"python3", source_path("tests/elements/range_server.py"), file},
                scratch_ / "log") {
    while (!server_.output().ends_with('\n')) g_usleep(10'000);
  }

  [[nodiscard]] std::string uri() const {
    return server_.output().substr(0, server_.output().find('\n'));
  }

 private:
  Scratch scratch_;
  Process server_;
};

const std::string open_groups = h264_420 + "-g 15 -x264-params open-gop=1:bframes=2:b-adapt=0";

PLAIN_TEST(media_seeks, a_seek_is_exact_in_pauses_and_with_no_index, needs_clips(),
           needs_element("souphttpsrc"), needs_program("python3")) {
  const Scratch scratch;
  const std::string pauses = " -vf select='not(between(t,2,4.5)+between(t,7,8.5))'";
  const std::string uneven = " -vf noise=c0s=40:c0f=t:enable='gt(t,12)'";
  const std::vector<std::pair<std::string, std::string>> files{
      {"paused.ts", h264_420 + "-c:a aac -g 25" + pauses},
      {"uneven.m2ts", quick_h265 + "-pix_fmt yuv420p -g 140" + uneven},
      {"paused.mkv", h264_420 + "-g 25" + pauses},
      {"open.mp4", open_groups},
      {"uneven.mpg", "-c:v mpeg2video -q:v 2 -bf 2" + uneven}};
  for (const auto& [name, options] : files) {
    const fs::path file = write_clip(scratch / name, {options, "30", 420, 14});
    const std::vector<int> played = read_with_stitchsrc(file).numbers();
    expect_seeks_as_played(file, played);
    expect_seeks_as_played(ServedFile(file).uri(), played);
  }
}

PLAIN_TEST(media_seeks, a_seek_that_stops_at_an_open_group_has_its_last_frames, needs_clips()) {
  const Scratch scratch;
  for (const char* name : {"open.mkv", "open.flv"})
    expect_seeks_as_played(write_clip(scratch / name, {open_groups, "30", 180}), counted(0, 180));
}

PLAIN_TEST(media_seeks, a_seek_is_exact_in_mxf_and_in_a_playlist, needs_clips(),
           needs_element("mxfdemux"), needs_element("hlsdemux")) {
  const Scratch scratch;
  for (const auto& [name, options] :
       {std::pair{"clip.mxf", ""}, {"clip.m3u8", "-hls_time 0.5 -hls_playlist_type vod"}}) {
    const fs::path file = write_clip(scratch / name, {h264_420 + "-g 25 " + options, "30", 180, 6});
    expect_seeks_as_played(file, counted(0, 180));
    ClipPipeline pipeline(file, "max-buffers=2");
    pipeline.pull();
    fail_unless(gst_element_seek_simple(pipeline.get(), GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
                                        20 * GST_SECOND));
    fail_unless(pipeline.pull_all().size() <= 1);
  }
}

PLAIN_TEST(media_seeks, a_seek_is_exact_in_fragments, needs_clips()) {
  const Scratch scratch;
  const fs::path whole = write_clip(scratch / "whole.mkv", {open_groups, "30", 900});
  for (const std::string layout :
       {"frag_keyframe", "frag_keyframe+empty_moov", "empty_moov -frag_duration 700000",
        "frag_keyframe+skip_trailer"}) {
    const fs::path file =
        run_ffmpeg("-i INPUT -c copy -movflags " + layout, scratch / "fragments.mp4", whole);
    expect_seeks_as_played(file, counted(0, 900));
    if (layout.ends_with("skip_trailer")) continue;
    ClipPipeline pipeline(file, "max-buffers=2");
    pipeline.pull();
    gint64 duration = 0;
    fail_unless(gst_element_query_duration(pipeline.get(), GST_FORMAT_TIME, &duration));
    fail_unless(std::abs(1e-9 * duration - 30) < 1, "%s lasts %f s", layout.c_str(),
                1e-9 * duration);
  }
}

void expect_refusal_and_every_frame(const std::string& location) {
  ClipPipeline pipeline(location, "max-buffers=2");
  pipeline.pull();
  fail_if(gst_element_seek_simple(pipeline.get(), GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, GST_SECOND),
          "%s takes the seek", location.c_str());
  fail_unless_equals_int(pipeline.pull_all().size(), 59);
}

PLAIN_TEST(media_seeks, a_seek_that_cannot_be_exact_is_refused_and_playing_goes_on, needs_clips(),
           needs_element("souphttpsrc"), needs_program("python3")) {
  const Scratch scratch;
  const auto clip = [&](const char* name, const std::string& options = "") {
    return write_clip(scratch / name, {h264_420 + "-bf 0 " + options, "30", 60});
  };
  for (const fs::path& file :
       {clip("clip.avi"), clip("clip.flv"), clip("clip.mp4", "-movflags empty_moov")})
    expect_refusal_and_every_frame(ServedFile(file).uri());
  expect_refusal_and_every_frame(
      write_clip(scratch / "clip.ivf", {"-c:v libvpx-vp9 -pix_fmt yuv420p", "30", 60}));
  const fs::path pipe = scratch / "pipe";
  fail_unless_equals_int(mkfifo(pipe.c_str(), 0600), 0);
  for (const char* name : {"clip.ts", "clip.mkv"}) {
    const Process writer({"cp", clip(name), pipe}, scratch / "log");
    expect_refusal_and_every_frame(pipe);
  }
}

PLAIN_TEST(media_seeks, mxf_from_a_server_is_an_error, needs_clips(), needs_element("mxfdemux"),
           needs_element("souphttpsrc"), needs_program("python3")) {
  const Scratch scratch;
  const ServedFile file(write_clip(scratch / "clip.mxf", {h264_420, "30", 30}));
  assert_contains(ClipPipeline(file.uri()).only_error(), "can only be read from disk");
}

bool play_backwards_from_one_second(ClipPipeline& pipeline) {
  pipeline.pull();
  return gst_element_seek(pipeline.get(), -1, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
                          GST_SEEK_TYPE_SET, 0, GST_SEEK_TYPE_SET, GST_SECOND) != FALSE;
}

std::vector<int> numbers_at_their_times(const std::vector<Sample>& samples) {
  std::vector<int> numbers;
  for (const Sample& sample : samples) {
    numbers.push_back(frame_in(sample).number);
    fail_unless_equals_int(numbers.back(), std::lround(30 * frame_in(sample).time));
  }
  return numbers;
}

PLAIN_TEST(media_seeks, playing_backwards_gives_every_frame, needs_clips()) {
  const Scratch scratch;
  for (const auto& [name, options] : {std::pair{"clip.mp4", h264_420 + "-g 12"},
                                      {"clip.mkv", h264_420 + "-g 12"},
                                      {"clip.mov", "-c:v prores"}}) {
    ClipPipeline pipeline(write_clip(scratch / name, {options, "30", 60}), "max-buffers=2");
    fail_unless(play_backwards_from_one_second(pipeline), "%s refuses", name);
    std::vector<int> numbers = numbers_at_their_times(pipeline.pull_all());
    std::ranges::reverse(numbers);
    fail_unless(numbers == counted(0, 30), "%s gives %zu frames", name, numbers.size());
  }
}

PLAIN_TEST(media_seeks, playing_backwards_is_an_error_where_frames_would_be_wrong, needs_clips()) {
  const Scratch scratch;
  for (const auto& [name, options] : {std::pair{"open.mp4", open_groups},
                                      {"open.mkv", quick_h265 + "-pix_fmt yuv420p -g 12"},
                                      {"prores.mkv", "-c:v prores"}}) {
    ClipPipeline pipeline(write_clip(scratch / name, {options, "30", 60}), "max-buffers=2");
    play_backwards_from_one_second(pipeline);
    assert_contains(pipeline.only_error(), "cannot be played backwards");
  }
}

PLAIN_TEST(media_seeks, playing_goes_on_where_it_cannot_go_backwards, needs_clips()) {
  const Scratch scratch;
  for (const std::string name :
       {"clip.ts", "clip.avi", "clip.flv", "clip.mpg", "clip.h264", "clip.m3u8"}) {
    const std::string codec = name == "clip.mpg" ? "-c:v mpeg2video -q:v 2 " : h264_420;
    ClipPipeline pipeline(write_clip(scratch / name, {codec + "-bf 0 -g 12", "30", 60}),
                          "max-buffers=2");
    fail_if(play_backwards_from_one_second(pipeline), "%s takes the seek", name.c_str());
    const std::vector<int> rest = numbers_at_their_times(pipeline.pull_all());
    // The attempt has flushed the frames that were on their way to the sink.
    fail_unless(rest.size() >= 55 && rest.size() < 60 && rest.back() == 59, "%s gives %zu frames",
                name.c_str(), rest.size());
  }
}

PLAIN_TEST(media_seeks, a_seek_before_the_file_is_open_is_refused, needs_clips()) {
  const Scratch scratch;
  const fs::path pipe = scratch / "pipe";
  fail_unless_equals_int(mkfifo(pipe.c_str(), 0600), 0);
  const std::string clip = read_file(write_clip(scratch / "clip.ts", {h264_420, "30", 30}));
  std::fstream writer(pipe, std::ios::in | std::ios::out);
  ClipPipeline pipeline(pipe);
  gst_element_set_state(pipeline.get(), GST_STATE_PAUSED);
  fail_if(gst_element_seek_simple(pipeline.get(), GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, 0));
  writer << clip;
  writer.close();
  fail_unless_equals_int(pipeline.pull_all().size(), 30);
}

PLAIN_TEST(media_seeks, a_seek_counts_the_parts_before_a_splice, needs_clips(),
           needs_element("souphttpsrc"), needs_program("python3")) {
  Scratch scratch;
  const auto part = [&](int frames, const std::string& start) {
    return read_file(write_clip(scratch / "part.ts",
                                {h264_420 + "-g 25 -output_ts_offset " + start, "30", frames}));
  };
  const std::string first = part(150, "0");
  for (const char* start : {"0", "100"}) {
    const fs::path file = scratch.write("joined.ts", first + part(200, start));
    const std::vector<int> played = read_with_stitchsrc(file).numbers();
    // The last frame before the splice may be held for up to half a second.
    std::vector<int> wanted = counted(0, 150);
    wanted.resize(std::clamp<std::size_t>(played.size(), 350, 365) - 200, 149);
    std::ranges::copy(counted(0, 200), std::back_inserter(wanted));
    fail_unless(played == wanted, "%zu frames", played.size());
    expect_seeks_as_played(file, played);
    expect_seeks_as_played(ServedFile(file).uri(), played);
  }
}

BACKEND_TEST(media_seeks, prores_in_matroska_keeps_its_times, needs_clips()) {
  const Scratch scratch;
  const fs::path file = write_clip(
      scratch / "prores.mkv",
      {.options = "-c:v prores -c:a flac -output_ts_offset 5 -vf select='not(between(n,20,29))'",
       .frames = 60,
       .sound_seconds = 2,
       .picture_delay = 0.5});
  expect_seeks_as_played(file, expect_read_as_by_ffmpeg(file).numbers());
}

}  // namespace
}  // namespace seamline::test
