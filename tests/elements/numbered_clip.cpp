#include "tests/elements/numbered_clip.h"

#include <gst/app/gstappsink.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <iterator>
#include <numeric>
#include <span>
#include <sstream>

#include "gst/input/uris.h"
#include "tests/elements/harness.h"

namespace seamline::test {
namespace {

constexpr int clip_width = 160;
constexpr int clip_height = 96;
constexpr int clip_columns = 10;
constexpr int clip_sample_rate = 8000;

/// The dark and the light ones are lost in a wrong range, and the others move in a wrong matrix.
constexpr std::array<std::array<std::uint8_t, 3>, clip_columns> clip_patches{{{8, 8, 8},
                                                                              {40, 40, 40},
                                                                              {128, 128, 128},
                                                                              {246, 246, 246},
                                                                              {200, 30, 30},
                                                                              {30, 200, 30},
                                                                              {30, 30, 200},
                                                                              {210, 200, 40},
                                                                              {40, 190, 200},
                                                                              {190, 50, 200}}};

ClipFrame frame_in_rgba(const std::uint8_t* pixels, double time) {
  ClipFrame frame{time};
  for (int column = 0; column < clip_columns; ++column) {
    const auto centre = [&](int y) {
      return pixels + 4L * (y * clip_width + (2 * column + 1) * clip_width / (2 * clip_columns));
    };
    frame.number |= (centre(clip_height / 4)[1] > 128 ? 1 : 0) << column;
    std::copy_n(centre(3 * clip_height / 4), 3, &frame.colours[3UL * column]);
  }
  return frame;
}

void add_sound(Reading& reading, std::span<const std::int16_t> samples, double time) {
  if (reading.sound_seconds == 0) reading.sound_start = time;
  reading.sound_seconds += 1.0 * samples.size() / clip_sample_rate;
  reading.sound.insert(reading.sound.end(), samples.begin(), samples.end());
  const auto loud = std::ranges::find_if(samples, [](int value) { return std::abs(value) > 1000; });
  if (!reading.beep && loud != samples.end()) {
    reading.beep = time + 1.0 * (loud - samples.begin()) / clip_sample_rate;
  }
}

double running_seconds(GstSample* sample) {
  return 1e-9 * gst_segment_to_running_time(gst_sample_get_segment(sample), GST_FORMAT_TIME,
                                            gst_sample_get_buffer(sample)->pts);
}

/// Each stream's times, from the output of FFmpeg's muxer framecrc.
std::array<std::vector<double>, 2> times_in(const fs::path& listing) {
  std::array<std::vector<double>, 2> times;
  std::array<double, 2> ticks{};
  std::ifstream lines(listing);
  for (std::string line; std::getline(lines, line);) {
    const bool is_time_base = line.starts_with("#tb");
    if (line.starts_with('#') && !is_time_base) continue;
    std::ranges::replace_if(line, [](char c) { return !g_ascii_isdigit(c) && c != '-'; }, ' ');
    std::size_t stream = 0;
    double second = 0;
    double third = 0;
    std::istringstream(line) >> stream >> second >> third;
    if (is_time_base) {
      ticks.at(stream) = second / third;
    } else {
      times.at(stream).push_back(third * ticks.at(stream));
    }
  }
  return times;
}

std::string listed(const std::vector<int>& numbers) {
  std::string text;
  for (const int number : numbers) text += " " + std::to_string(number);
  return text.substr(0, 800);
}

}  // namespace

const char* const clip_rig = "p f0 w160 h96 v90\ni w160 h96 f0 v90 y0 p0 r0\n";

Obstacle needs_clips() { return needs({needs_program("ffmpeg"), needs_element("avdec_h264")}); }

fs::path run_ffmpeg(const std::string& options, const fs::path& output, const fs::path& input) {
  std::vector<std::string> command{"ffmpeg", "-v", "error", "-y", "-filter_threads", "1"};
  std::istringstream words(options);
  for (std::string word; words >> word;) command.push_back(word == "INPUT" ? input.string() : word);
  command.push_back(output);
  const Finished run = run_program(command);
  fail_unless(run.status == 0, "%s: %.1000s", options.c_str(), run.err.c_str());
  return output;
}

fs::path write_clip(const fs::path& file, const ClipRecipe& recipe) {
  std::string pixels;
  for (int number = 0; number < recipe.frames; ++number) {
    for (int i = 0; i < clip_width * clip_height; ++i) {
      const int column = i % clip_width * clip_columns / clip_width;
      if (i / clip_width < clip_height / 2) {
        pixels.append(3, static_cast<char>((number >> column & 1) != 0 ? 230 : 25));
      } else {
        pixels.append(clip_patches[column].begin(), clip_patches[column].end());
      }
    }
  }
  Scratch scratch;
  std::string inputs = "-itsoffset " + std::to_string(recipe.picture_delay) +
                       " -f rawvideo -pixel_format rgb24 -video_size 160x96 -framerate " +
                       recipe.rate + " -i INPUT ";
  if (recipe.sound_seconds > 0) {
    inputs += "-itsoffset " + std::to_string(recipe.sound_delay) +
              " -f lavfi -i aevalsrc='0.5*sin(5000*t)*between(t,0.4,0.6)':s=48000:d=" +
              std::to_string(recipe.sound_seconds);
  }
  return run_ffmpeg(inputs + " -threads 1 -fps_mode passthrough " + recipe.options, file,
                    scratch.write("frames.rgb", pixels));
}

std::vector<int> Reading::numbers() const {
  std::vector<int> numbers;
  std::ranges::transform(frames, std::back_inserter(numbers), &ClipFrame::number);
  return numbers;
}

std::vector<int> counted(int first, int count) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

void set_clip(const Pipeline& pipeline, const std::string& location) {
  pipeline.set("s", "rig-data", clip_rig);
  gst::set_uris(pipeline.element("s"), {location});
}

ClipPipeline::ClipPipeline(const std::string& location, const std::string& more)
    : Pipeline("stitchsrc name=s ! video/x-raw,format=RGBA ! appsink name=out sync=false " + more) {
  set_clip(*this, location);
}

ClipFrame frame_in(const Sample& rgba) {
  return frame_in_rgba(rgba.plane().data(), 1e-9 * rgba.buffer()->pts);
}

Reading read_with_ffmpeg(const fs::path& file) {
  const Scratch scratch;
  const std::string list = scratch / "times.txt";
  const std::string pictures = scratch / "frames.rgba";
  const std::string sound = scratch / "sound.wav";
  std::vector<std::string> command{"ffmpeg", "-v", "error", "-copyts", "-threads", "1", "-i", file};
  const auto add = [&](std::initializer_list<std::string> more) {
    command.insert(command.end(), more);
  };
  add({"-map", "0:v:0", "-map", "0:a:0?", "-fps_mode", "passthrough", "-enc_time_base:v", "-1",
       "-f", "framecrc", list});
  add({"-map", "0:v:0", "-fps_mode", "passthrough", "-vf",
       "scale=160:96:flags=full_chroma_int+accurate_rnd", "-pix_fmt", "rgba", "-f", "rawvideo",
       pictures});
  const Finished run = run_program(command);
  fail_unless(run.status == 0, "%.1000s", run.err.c_str());

  Reading reading;
  const auto [frame_times, sound_times] = times_in(list);
  const std::string pixels = read_file(pictures);
  constexpr std::size_t frame_bytes = 4UL * clip_width * clip_height;
  fail_unless_equals_int(pixels.size(), frame_bytes * frame_times.size());
  for (std::size_t i = 0; i < frame_times.size(); ++i) {
    reading.frames.push_back(frame_in_rgba(
        reinterpret_cast<const std::uint8_t*>(&pixels[i * frame_bytes]), frame_times[i]));
  }
  if (sound_times.empty()) return reading;
  const std::string bytes =
      read_file(run_ffmpeg("-i INPUT -map 0:a:0 -ac 1 -ar 8000 -f s16le", sound, file));
  add_sound(reading, {reinterpret_cast<const std::int16_t*>(bytes.data()), bytes.size() / 2},
            sound_times.front());
  return reading;
}

Reading read_with_stitchsrc(const std::string& location) {
  ClipPipeline pipeline(
      location,
      "s.audio ! audio/x-raw,format=S16LE,channels=1,rate=8000 ! appsink name=sound sync=false");
  Reading reading;
  for (const Sample& frame : pipeline.pull_all()) {
    reading.frames.push_back(frame_in(frame));
    reading.rate = 1.0 * frame.info().fps_n / frame.info().fps_d;
  }
  while (const auto sample =
             adopt(gst_app_sink_pull_sample(GST_APP_SINK(pipeline.element("sound"))))) {
    GstBuffer* buffer = gst_sample_get_buffer(sample.get());
    std::vector<std::int16_t> samples(gst_buffer_get_size(buffer) / 2);
    gst_buffer_extract(buffer, 0, samples.data(), 2 * samples.size());
    add_sound(reading, samples, running_seconds(sample.get()));
  }
  pipeline.run();
  gst_video_info_from_caps(
      &reading.decoded,
      adopt(gst_caps_from_string(pipeline.pad_caps("stitch", "sink_0").c_str())).get());
  reading.warnings = pipeline.warnings();
  return reading;
}

std::string difference(const Reading& ours, const Reading& judge) {
  if (ours.frames.empty() || judge.frames.empty()) return "there are no frames";
  // Each frame is held until the next, and the first from where the sound starts.
  const double first = judge.frames.front().time;
  const double lead = judge.sound_seconds > 0 ? first - judge.sound_start : 0;
  const std::vector<int> found = ours.numbers();
  const auto early =
      std::ssize(found) - 1 - std::lround((judge.frames.back().time - first) * ours.rate);
  const double least_lead = lead > 0.11 ? lead - 0.03 : 0;
  const double most_lead = lead > 0.09 ? lead + 1 / ours.rate : 0;
  std::vector<int> wanted;
  for (const ClipFrame& frame : judge.frames) {
    const auto place = std::max(early, 0L) + std::lround((frame.time - first) * ours.rate);
    wanted.resize(place, wanted.empty() ? frame.number : wanted.back());
    wanted.push_back(frame.number);
  }
  const auto is_shown = [&](const ClipFrame& frame) {
    return std::ranges::count(found, frame.number) > 0;
  };
  if (found != wanted || !std::ranges::all_of(judge.frames, is_shown) ||
      early / ours.rate < least_lead || early / ours.rate > most_lead) {
    return "the frames at " + std::to_string(ours.rate) + " fps are" + listed(found) + ", not" +
           listed(judge.numbers());
  }

  const auto& colours = ours.frames.back().colours;
  const auto& right = judge.frames.back().colours;
  if (!std::ranges::equal(colours, right, [](int a, int b) { return std::abs(a - b) <= 4; })) {
    return "the colours are" + listed({colours.begin(), colours.end()}) + ", not" +
           listed({right.begin(), right.end()});
  }

  // Encoders pad their sound at both ends, and not every container says by how much.
  if (std::abs(ours.sound_seconds - judge.sound_seconds) > 0.11) {
    return "the sound lasts " + std::to_string(ours.sound_seconds) + " s, not " +
           std::to_string(judge.sound_seconds);
  }
  if (ours.beep.has_value() != judge.beep.has_value()) return "only one has the beep";
  const double late =
      ours.beep && judge.beep ? *ours.beep - early / ours.rate - (*judge.beep - first) : 0;
  return std::abs(late) < 0.03 ? "" : "the sound is " + std::to_string(late) + " s late";
}

Reading expect_read_as_by_ffmpeg(const fs::path& file) {
  Reading ours = read_with_stitchsrc(file);
  const std::string fault = difference(ours, read_with_ffmpeg(file));
  fail_unless(fault.empty(), "%s: %s", file.filename().c_str(), fault.c_str());
  return ours;
}

}  // namespace seamline::test
