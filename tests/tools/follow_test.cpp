// follow=play in the element, `seamline stitch --follow`, and their examples.
#include <gst/app/gstappsrc.h>
#include <gst/video/navigation.h>

#include <fstream>

#include "tests/elements/stitching.h"
#include "tests/support/match_score.h"
#include "tests/tools/shoot.h"

namespace seamline::test {
namespace {

/// A grey camera in which only a detector sees a ball, at 10 frames a second.
class DetectedBall {
 public:
  explicit DetectedBall(const char* type = "sports ball") : type_(type) {
    pipeline.set("s", "rig-data", "p f2 w360 h180 v360\ni w160 h80 f4 v160 p-20\n");
    pipeline.play();
  }

  /// The last of so many frames' looks. The ball rolls to and fro around `yaw`.
  Look after(int frames, int yaw) {
    Look look;
    while (frames-- > 0) {
      GstBuffer* frame = gst_buffer_new_allocate(nullptr, 160 * 80 * 4, nullptr);
      gst_buffer_memset(frame, 0, 128, 160 * 80 * 4);
      frame->duration = GST_SECOND / 10;
      frame->pts = count_ * frame->duration;
      gst_buffer_add_video_region_of_interest_meta(frame, type_,
                                                   80 + yaw + std::abs(count_++ % 4 - 2), 38, 2, 2);
      gst_app_src_push_buffer(GST_APP_SRC(pipeline.element("in")), frame);
      const Sample view = pipeline.pull();
      fail_unless(std::ranges::min(view.plane()) > 100, "frame %d shows black", count_);
      gst_structure_get(view.meta("SeamlineViewMeta"), "yaw", G_TYPE_DOUBLE, &look.yaw, "pitch",
                        G_TYPE_DOUBLE, &look.pitch, "fov", G_TYPE_DOUBLE, &look.fov, nullptr);
    }
    return look;
  }

  Pipeline pipeline{
      "appsrc name=in format=time caps=video/x-raw,format=RGBA,width=160,height=80,framerate=10/1 "
      "! "
      "stitchmask name=s projection=rectilinear follow=play follow-resume=2 ! "
      "video/x-raw,format=RGBA,width=64,height=36 ! appsink name=out sync=false"};

 private:
  const char* type_;
  int count_ = 0;
};

BACKEND_TEST(follow, detections_steer_the_view_and_it_shows_no_black) {
  DetectedBall ball;
  fail_unless(std::abs(ball.after(70, 30).yaw - 30) < 10);
  const Look at_edge = ball.after(90, -76);
  fail_unless(at_edge.yaw < -25, "%g, %g wide", at_edge.yaw, at_edge.fov);
  DetectedBall dog("dog");
  const Look first = dog.after(1, 30);
  const Look later = dog.after(40, 30);
  fail_unless(later.fov > 80 && std::abs(later.yaw - first.yaw) < 1e-6);
}

BACKEND_TEST(follow, an_operator_takes_over_at_once_and_it_eases_back) {
  DetectedBall ball;
  const Look followed = ball.after(100, 30);
  ball.pipeline.set("s", "yaw", "-20");
  const Look taken = ball.after(1, 30);
  fail_unless(taken.yaw == -20 &&
              std::abs(taken.pitch - followed.pitch) + std::abs(taken.fov - followed.fov) < 0.5);
  fail_unless(ball.after(18, 30) == taken);
  const double eased = ball.after(6, 30).yaw;
  fail_unless(eased > -20 && eased < -18, "%g", eased);
  const Look back = ball.after(80, 30);
  fail_unless(std::abs(back.yaw - 30) < 10);

  // The wheel zooms from where the director is, and not from the properties.
  gst_element_send_event(ball.pipeline.element("out"),
                         gst_navigation_event_new_mouse_scroll(0, 0, 0, 1, {}));
  const Look zoomed = ball.after(1, 30);
  fail_unless(std::abs(zoomed.fov - back.fov / 1.1) + std::abs(zoomed.yaw - back.yaw) < 0.01);
  ball.pipeline.set("s", "follow", "off");
  fail_unless(ball.after(1, 30).yaw == -20);
}

/// Two small recordings of a match, and the command that follows the play in them.
class RecordedMatch {
 public:
  /// After half a second, the mast is turned to the right by `knock` degrees.
  explicit RecordedMatch(double knock = 0) {
    const Rig rig = match::rig_on({}, 480 + 32);
    command = {"seamline",
               "stitch",
               "--backend",
               backend(),
               "--no-audio",
               "--rig",
               folder.write("rig.json", to_json(rig))};
    for (Camera camera : rig.cameras) {
      const std::string name = folder / std::to_string(camera.input);
      std::ofstream raw(name);
      std::optional<match::MatchCamera> filming(std::in_place, camera, match::Mast{});
      camera.rotation.yaw += knock;
      for (int n = 0; n < std::ssize(game); ++n) {
        if (knock != 0 && n == match::frame_rate / 2) filming.emplace(camera, match::Mast{});
        for (const ConstPlane& plane : filming->render(game, n).planes) {
          for (int y = 0; y < plane.height; ++y)
            raw.write(reinterpret_cast<const char*>(plane.row(y)), plane.width);
        }
      }
      raw.close();
      run_program({"ffmpeg", "-f", "rawvideo", "-s", "512x288", "-i", name, "-preset", "ultrafast",
                   name + ".mp4"});
      command.push_back(name + ".mp4");
    }
  }

  /// It is also left in path.csv.
  [[nodiscard]] std::string path_with(const Words& more) const {
    const Finished run = run_program(command +
                                     Words{"--follow", "--size", "160", "-o", folder / "film.mp4",
                                           "--save-path", folder / "path.csv"} +
                                     more);
    fail_unless(run.status == 0, "%s", run.err.c_str());
    assert_contains(run.out, "160x90");
    return read_file(folder / "path.csv");
  }

  Scratch folder;
  const match::Match game = match::simulated_match(5, 3);
  Words command;
};

BACKEND_TEST(follow, a_steadied_film_is_aimed_in_the_steady_frame, needs_ffmpeg_and_x264()) {
  const RecordedMatch recorded(6);
  const auto last_yaw = [&](const Words& more) {
    fail_if(recorded.path_with(more).empty());
    return match_rows(recorded.folder / "path.csv").back()[1];
  };
  // A view that is not steadied comes round to the turned rig within a few seconds.
  const double apart = last_yaw({"--stabilize", "lock"}) - last_yaw({});
  fail_unless(apart > 2.5 && apart < 7, "%g", apart);
}

BACKEND_TEST(follow, a_recording_gives_one_path_which_can_be_rendered_again,
             needs_ffmpeg_and_x264()) {
  RecordedMatch recorded;
  auto& [folder, game, command] = recorded;
  const auto path_with = std::bind_front(&RecordedMatch::path_with, &recorded);
  const std::string path = path_with(Words{});
  std::vector<Look> looks;
  for (const auto& row : match_rows(folder / "path.csv"))
    looks.push_back({row[1], row[2], row[3], row[4]});
  fail_unless_equals_int(looks.size(), game.size());
  const PathScore score = score_of(looks, game, {}, 0, static_cast<int>(game.size()));
  fail_unless(score.ball_in_frame > 90 && score.mean_fov < 65, "%s", score.text().c_str());
  fail_unless(std::abs(looks.back().yaw - looks.front().yaw) > 5);
  fail_unless(path_with(Words{"--also", "-o", folder / "wide.mp4", "--size", "256"}) == path);
  assert_contains(path_with(Words{"--duration", "0.2", "--path",
                                  folder.write("own.csv", "time,yaw,pitch,fov\n0,12,-9,40\n")}),
                  "0.04,12,-9,0,40\n");
  assert_contains(
      run_program(command + Words{"--follow", "--yaw", "3", "-o", folder / "film.mp4"}).err,
      "--follow steers the view");
}

PLAIN_TEST(follow, the_demo_films_a_match, needs_ffmpeg_and_x264()) {
  Scratch folder;
  const Finished demo =
      run_program({build_path("examples/seamline-demo"), "--backend", "cpu", "--follow", "--rig",
                   folder.write("rig.json", to_json(match::rig_on({}, 320))), "--seconds", "0.4",
                   "-o", folder / "out.mp4"});
  fail_unless(demo.status == 0, "%s", demo.err.c_str());
  fail_unless_equals_int(decode_video(folder / "out.mp4").at(0).info().width, 1280);
}

}  // namespace
}  // namespace seamline::test
