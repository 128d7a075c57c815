#include "tools/serve/calibration.h"

#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include <csignal>
#include <list>

#include "core/rig/camera_model.h"
#include "core/runtime/arguments.h"
#include "core/runtime/atomic_file.h"
#include "tools/serve/outline.h"
#include "tools/serve/refusal.h"
#include "tools/serve/still.h"

namespace seamline::serve {
namespace {

namespace fs = std::filesystem;

constexpr int comparison_width = 2048;

/// All that a run needs on its own thread.
struct CalibrationRun {
  fs::path program;
  fs::path folder;
  Rig old;
  bool from_scratch;
  std::vector<GstPad*> cameras;
  std::shared_ptr<GCancellable> cancelled;
  std::function<void(const std::string&)> tell;
};

/// By the path that it was started with, which may be a link.
fs::path beside_this_program(const char* name) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives a pointer so.
  return fs::absolute(reinterpret_cast<const char*>(getauxval(AT_EXECFN))).replace_filename(name);
}

std::vector<Still> grab_cameras(const std::vector<GstPad*>& pads) {
  std::list<FrameGrab> grabs(pads.begin(), pads.end());
  std::vector<Still> stills;
  for (FrameGrab& grab : grabs) {
    auto still = grab.wait();
    if (!still) refuse("A camera has stopped sending frames.");
    stills.push_back(std::move(*still));
  }
  return stills;
}

/// Tells each line of its progress, and throws its error.
void run_calibrator(const CalibrationRun& run, const std::vector<std::string>& arguments) {
  std::vector<const char*> words{run.program.c_str()};
  for (const std::string& argument : arguments) words.push_back(argument.c_str());
  words.push_back(nullptr);
  const auto launcher = share(g_subprocess_launcher_new(
      GSubprocessFlags(G_SUBPROCESS_FLAGS_STDERR_PIPE | G_SUBPROCESS_FLAGS_STDOUT_SILENCE)));
  g_subprocess_launcher_set_cwd(launcher.get(), run.folder.c_str());
  const auto yield_to_the_show = [](gpointer) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setpriority(PRIO_PROCESS, 0, std::min(getpriority(PRIO_PROCESS, 0) + 10, 19));
  };
  g_subprocess_launcher_set_child_setup(launcher.get(), yield_to_the_show, nullptr, nullptr);
  GError* error = nullptr;
  const auto child = share(g_subprocess_launcher_spawnv(launcher.get(), words.data(), &error));
  if (!child) refuse(gst::adopt(error)->message);

  const auto lines = share(g_data_input_stream_new(g_subprocess_get_stderr_pipe(child.get())));
  constexpr std::string_view error_mark = "seamline: ";
  std::string failure;
  while (gchar* read =
             g_data_input_stream_read_line(lines.get(), nullptr, run.cancelled.get(), nullptr)) {
    const std::string line = gst::take_string(read);
    if (!failure.empty()) {
      failure += '\n' + line;
    } else if (line.starts_with(error_mark)) {
      failure = line.substr(error_mark.size());
    } else {
      run.tell(line);
    }
  }
  if (g_cancellable_is_cancelled(run.cancelled.get())) g_subprocess_force_exit(child.get());
  if (!g_subprocess_wait_check(child.get(), nullptr, nullptr))
    refuse(failure.empty() ? "The calibration has ended with no result." : failure);
}

Rig calibrate_from(const CalibrationRun& run, const std::vector<Still>& stills) {
  fs::remove_all(run.folder);
  fs::create_directory(run.folder);
  std::vector<std::string> arguments;
  for (const Still& still : stills) {
    const std::string name = "camera-" + std::to_string(arguments.size()) + ".png";
    write_atomically(run.folder / arguments.emplace_back(name), still.encode("image/png"));
  }
  arguments.insert(arguments.end(), {"-o", "new.json"});
  if (!run.from_scratch) {
    write_rig(run.old, run.folder / "present.json");
    arguments.insert(arguments.end(), {"--rig", "present.json"});
  }
  run_calibrator(run, arguments);
  Rig rig = read_rig(run.folder / "new.json");
  fs::remove_all(run.folder);
  for (Camera& camera : rig.cameras) {
    const auto old = std::ranges::find(run.old.cameras, camera.input, &Camera::input);
    if (!run.from_scratch || old == run.old.cameras.end()) continue;
    camera.name = old->name;
    camera.time_offset = old->time_offset;
    camera.time_offset_frames = old->time_offset_frames;
  }
  return rig;
}

std::string draw_panorama(const Rig& rig, const PanoramaWindow& window, std::vector<Still>& stills,
                          View view) {
  std::vector<std::optional<ConstFrame>> inputs;
  inputs.reserve(stills.size());
  for (Still& still : stills) inputs.emplace_back(still.frame());
  const auto [width, height] = window.drawn;
  Still whole(width, height);
  // Parallax would hide the very errors that the operator is to judge.
  Stitcher(rig, width, height, {.parallax = Parallax::off, .view = view}, window.framing,
           Stream::cpu())
      .render(inputs, whole.frame(), Stream::cpu());
  Still shown(width, window.rows);
  std::copy_n(whole.frame().planes[0].row(window.first_row), std::size_t{4} * width * window.rows,
              shown.frame().planes[0].row(0));
  return shown.encode("image/jpeg");
}

Calibration::Result calibrate_and_draw(const CalibrationRun& run) {
  std::vector<Still> stills = grab_cameras(run.cameras);
  Calibration::Result result{calibrate_from(run, stills)};
  run.tell("Drawing the seams");
  const PanoramaWindow before(run.old, comparison_width);
  const PanoramaWindow now =
      run.from_scratch ? PanoramaWindow(result.rig, comparison_width) : before;
  for (const auto& [suffix, view] : {std::pair("", View::panorama), {"-seams", View::seams}}) {
    result.pictures[std::string("before") + suffix] = draw_panorama(run.old, before, stills, view);
    result.pictures[std::string("after") + suffix] = draw_panorama(result.rig, now, stills, view);
  }
  return result;
}

double degrees_turned(const Camera& before, const Camera& now) {
  const kernels::Axes a = CameraModel(before).axes();
  const kernels::Axes b = CameraModel(now).axes();
  double trace = 0;
  for (const Double3& axis : {Double3{1, 0, 0}, {0, 1, 0}, {0, 0, 1}})
    trace += dot(a.to_world(axis), b.to_world(axis));
  return kernels::degrees(std::acos(std::clamp((trace - 1) / 2, -1.0, 1.0)));
}

}  // namespace

Calibration::Calibration(Studio& studio, const Show& show, SavedState& saved,
                         std::function<void(const Rig&)> check)
    : studio_(studio),
      show_(show),
      saved_(saved),
      check_(std::move(check)),
      program_(beside_this_program("seamline-calibrate")) {
  if (!fs::exists(program_)) {
    state_ = "unavailable";
    message_ = "This build has no seamline calibrate, which needs OpenCV and Ceres.";
  }
  saved_.restore("previous rig", to_json(show.rig),
                 [&](const Json& text) { previous_ = parse_rig(text.get<std::string>()); });
}

void Calibration::start(bool from_scratch) {
  if (state_ == "unavailable") throw Refusal(Status::conflict, message_);
  if (state_ == "running") throw Refusal(Status::conflict, "A calibration is still running");
  CalibrationRun run{program_, fs::absolute(saved_.folder() / "calibration"), studio_.rig(),
                     from_scratch};
  for (int input = 0; input < studio_.cameras().count(); ++input) {
    const Json camera = studio_.cameras().describe(input);
    if (camera["state"] != "live" && camera["state"] != "late") {
      throw Refusal(Status::conflict,
                    "Calibrating needs every camera, and there are no frames from " +
                        camera["name"].get<std::string>());
    }
    run.cameras.push_back(studio_.camera_pad(input));
  }
  discard();
  run.cancelled = running_ = share(g_cancellable_new());
  run.tell = [this, own = running_](const std::string& step) {
    on_main_loop([=, this] {
      if (running_ == own) message_ = step;
    });
  };
  state_ = "running";
  message_ = "Taking a frame from each camera";
  from_scratch_ = from_scratch;

  std::thread([this, run] {
    std::optional<Result> result;
    std::string failure;
    try {
      const std::scoped_lock lock(turn_);
      if (!g_cancellable_is_cancelled(run.cancelled.get())) result = calibrate_and_draw(run);
    } catch (const std::exception& error) {
      failure = error.what();
    }
    on_main_loop([=, this, own = run.cancelled] {
      if (running_ != own) return;
      state_ = result ? "ready" : "failed";
      message_ = failure;
      result_ = result;
    });
  }).detach();
}

void Calibration::discard() {
  if (state_ == "unavailable") return;
  g_cancellable_cancel(running_.get());
  running_.reset();
  result_.reset();
  state_ = "idle";
  message_.clear();
}

void Calibration::put_on_air(const Rig& rig, std::optional<Rig> previous) {
  check_(rig);
  studio_.set_rig(rig);
  studio_.cameras().forget_knocks();
  previous_ = std::move(previous);
  saved_.set("previous rig", to_json(show_.rig), previous_ ? Json(to_json(*previous_)) : Json());
  discard();
}

void Calibration::accept() {
  if (!result_) throw Refusal(Status::conflict, "There is no calibration to accept");
  Rig rig = result_->rig;
  if (!from_scratch_) {
    rig.field = studio_.rig().field;
    rig.output = studio_.rig().output;
  }
  put_on_air(rig, studio_.rig());
}

void Calibration::revert() {
  if (!previous_) throw Refusal(Status::conflict, "There is no earlier rig to go back to");
  put_on_air(Rig(*previous_), std::nullopt);
}

const std::string& Calibration::picture(const std::string& name) const {
  if (!result_) throw Refusal(Status::conflict, "No calibration is ready");
  const auto found = result_->pictures.find(name);
  if (found == result_->pictures.end()) throw Refusal(Status::not_found, "There is no such image");
  return found->second;
}

Json Calibration::describe() const {
  Json moved = Json::array();
  const std::vector<Camera>& cameras = studio_.rig().cameras;
  for (std::size_t i = 0; result_ && i < std::min(cameras.size(), result_->rig.cameras.size()); ++i)
    moved.push_back(degrees_turned(cameras[i], result_->rig.cameras[i]));
  return {{"state", state_},
          {"message", message_},
          {"can-revert", previous_.has_value()},
          {"moved", moved}};
}

}  // namespace seamline::serve
