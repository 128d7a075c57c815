#include "tools/bench/serve.h"

#include <gio/gio.h>
#include <sys/prctl.h>

#include <algorithm>
#include <csignal>
#include <future>
#include <list>
#include <numeric>
#include <random>
#include <thread>

#include "core/runtime/arguments.h"
#include "core/runtime/atomic_file.h"
#include "gst/gobject/owned.h"
#include "tools/bench/footage.h"
#include "tools/bench/match_footage.h"
#include "tools/bench/service_client.h"
#include "tools/follow/match_camera.h"

namespace seamline::bench {
namespace {

namespace fs = std::filesystem;

constexpr const char* steered_preview = "/api/views/match/preview";

fs::path service_program() { return fs::read_symlink("/proc/self/exe") += "-serve"; }

void sleep_seconds(double seconds) {
  std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
}

/// A match from two looping files, with a wide view and a steered one, which both record.
class RunningShow {
 public:
  explicit RunningShow(Backend backend)
      : folder_(gst::take_string(g_dir_make_tmp("seamline-XXXXXX", nullptr))) {
    const int width = backend == Backend::cuda ? 1920 : 640;
    const Rig rig = match::rig_on({}, width);
    write_rig(rig, folder_ / "rig.json");
    const nlohmann::json show{
        {"rig", "rig.json"},
        {"cameras", film_match(rig, 8, folder_)},
        {"backend", backend == Backend::cuda ? "cuda" : "cpu"},
        {"segment", 10},
        {"views",
         {{"wide", {{"size", size_text(2 * width, width * 9 / 16)}, {"record", "."}}},
          {"match",
           {{"size", size_text(width, width * 9 / 16)},
            {"projection", "rectilinear"},
            {"fov", 60},
            {"pitch", -12},
            {"scoreboard", true},
            {"record", "."}}}}}};
    write_atomically(folder_ / "show.yaml", show.dump(1));
    start();
  }
  RunningShow(const RunningShow&) = delete;
  RunningShow& operator=(const RunningShow&) = delete;
  ~RunningShow() {
    g_subprocess_send_signal(process_, SIGTERM);
    g_subprocess_wait(process_, nullptr, nullptr);
    g_object_unref(process_);
    std::error_code ignored;
    fs::remove_all(folder_, ignored);
  }

  struct Frames {
    double encoded = 0;
    double lost = 0;
  };

  [[nodiscard]] Frames frames() const {
    Frames frames;
    const nlohmann::json state = client.get("/api/state");
    for (const nlohmann::json& view : state["views"]) {
      frames.encoded += view["frames"].get<double>();
      frames.lost += view["dropped-frames"].get<double>();
    }
    for (const nlohmann::json& output : state["outputs"]) {
      if (output["state"] != "live") refuse("a recording has stopped: " + output["problem"].dump());
      frames.lost += output["dropped-frames"].get<double>();
    }
    return frames;
  }

  ServiceClient client{.token = gst::take_string(g_uuid_string_random())};

 private:
  void start() {
    GSubprocessLauncher* launcher = g_subprocess_launcher_new(
        GSubprocessFlags(G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_SILENCE));
    g_subprocess_launcher_setenv(launcher, "SEAMLINE_TOKEN", client.token.c_str(), TRUE);
    g_subprocess_launcher_set_child_setup(
        launcher, [](gpointer) { prctl(PR_SET_PDEATHSIG, SIGKILL); }, nullptr, nullptr);
    process_ = g_subprocess_launcher_spawn(launcher, nullptr, service_program().c_str(),
                                           (folder_ / "show.yaml").c_str(), "--listen",
                                           "127.0.0.1:0", nullptr);
    g_object_unref(launcher);
    if (process_ == nullptr) refuse("the service cannot be started");
    std::array<char, 256> line{};
    g_input_stream_read(g_subprocess_get_stdout_pipe(process_), line.data(), line.size() - 1,
                        nullptr, nullptr);
    client.port = ServiceClient::port_in(line.data());
    for (int tries = 0; client.ask("GET", "/healthz").status != 200; ++tries) {
      if (tries == 600) refuse("the service gives no frames");
      sleep_seconds(0.1);
    }
    sleep_seconds(3);
  }

  fs::path folder_;
  GSubprocess* process_ = nullptr;
};

/// Eight previews that read all they get, and one that answers but never reads. The one that is
/// steered makes ten.
class Audience {
 public:
  explicit Audience(const ServiceClient& client)
      : deaf_(std::in_place, client, "/api/panorama/preview") {
    constexpr std::array paths{"/api/panorama/preview", steered_preview, "/api/views/wide/preview"};
    for (int i = 0; i < 8; ++i) {
      watchers_.push_back(std::async(std::launch::async, [=, this] {
        for (const FeedClient feed(client, paths.at(i % paths.size())); !is_over_; ++pictures_) {
          if (!feed.next().starts_with("\xFF\xD8")) refuse("a preview is no JPEG picture");
        }
      }));
    }
    // Its socket fills up, until the service hangs up on it.
    watchers_.push_back(std::async(std::launch::async, [=, this] {
      for (; !is_over_; sleep_seconds(0.05)) {
        try {
          deaf_->answer();
        } catch (const std::runtime_error&) {
          deaf_.emplace(client, "/api/panorama/preview");
        }
      }
    }));
  }
  Audience(const Audience&) = delete;
  Audience& operator=(const Audience&) = delete;
  ~Audience() { is_over_ = true; }

  /// Returns the pictures that each reader has had. Throws if one has failed.
  double leave() {
    is_over_ = true;
    for (auto& watcher : watchers_) watcher.get();
    return pictures_ / 8.0;
  }

 private:
  std::optional<FeedClient> deaf_;
  std::atomic<bool> is_over_ = false;
  std::atomic<long> pictures_ = 0;
  std::list<std::future<void>> watchers_;
};

/// Turns a view between the pitch and the black behind the cameras, whose pictures are far smaller.
class Steerer {
 public:
  explicit Steerer(const ServiceClient& client) : client_(client), feed_(client, steered_preview) {
    const double pitch = settled_bytes();
    client_.call("PATCH", "/api/views/match", {{"yaw", 180}});
    const double black = settled_bytes();
    if (pitch < 1.3 * black) refuse("steering does not change the preview");
    threshold_ = (pitch + black) / 2;
  }

  /// The milliseconds from sending the request to having the first picture that shows it.
  double steer() {
    static_cast<void>(settled_bytes());
    // At any moment between two frames.
    sleep_seconds(std::uniform_real_distribution(0.0, 0.08)(random_));
    shows_pitch_ = !shows_pitch_;
    const double start = milliseconds_now();
    auto reply = std::async(std::launch::async, [&] {
      client_.call("PATCH", "/api/views/match", {{"yaw", shows_pitch_ ? 0 : 180}});
    });
    while ((static_cast<double>(feed_.next().size()) > threshold_) != shows_pitch_) {
      if (milliseconds_now() > start + 10000) refuse("steering does not reach the preview");
    }
    const double delay = milliseconds_now() - start;
    reply.get();
    return delay;
  }

 private:
  [[nodiscard]] double settled_bytes() const {
    for (int i = 0; i < 7; ++i) static_cast<void>(feed_.next());
    return static_cast<double>(feed_.next().size());
  }

  const ServiceClient& client_;
  FeedClient feed_;
  double threshold_ = 0;
  bool shows_pitch_ = false;
  std::mt19937 random_{1};
};

/// What an operator does now and then. It also keeps the disk from filling.
void operate(const ServiceClient& client, int round) {
  client.call("PATCH", "/api/score", {{"home-score", round % 100}, {"clock-running", true}});
  client.call("POST", "/api/marks");
  client.call("POST", "/api/views/match/snapshots");
  const nlohmann::json listing = client.get("/api/files");
  for (const nlohmann::json& file : listing["files"]) {
    if (file["growing"] == true) continue;
    const std::string path = "/api/files/" + file["name"].get<std::string>();
    if (client.ask("GET", path).body.size() != file["bytes"]) refuse("a download is incomplete");
    client.call("DELETE", path);
  }
}

/// Memory is read every 10 s. Its growth is between the first third and the last, once the rings
/// of packets have filled and each job has been done a few times.
void add_memory(Result& result, std::vector<double> mebibytes) {
  constexpr std::ptrdiff_t warm_up = 12;
  result.figures.push_back({"of memory at the end", mebibytes.back(), "MiB"});
  if (std::ssize(mebibytes) < 2 * warm_up) return;
  mebibytes.erase(mebibytes.begin(), mebibytes.begin() + warm_up);
  const std::ptrdiff_t third = std::ssize(mebibytes) / 3;
  const auto mean = [&](const auto& first) {
    return std::accumulate(first, first + third, 0.0) / static_cast<double>(third);
  };
  result.figures.insert(
      result.figures.end(),
      {{"as the mean of the first third, after two minutes", mean(mebibytes.begin()), "MiB"},
       {"of the second", mean(mebibytes.begin() + third), "MiB"},
       {"of the last", mean(mebibytes.rbegin()), "MiB"}});
}

Result watch_and_steer(Backend backend, double seconds) {
  const RunningShow show(backend);
  const RunningShow::Frames at_start = show.frames();
  sleep_seconds(10);
  const RunningShow::Frames unwatched = show.frames();

  const double start = milliseconds_now();
  Audience audience(show.client);
  Steerer steerer(show.client);
  if (show.client.metric("seamline_preview_clients") != 10) refuse("there are not ten previews");
  std::vector<double> delays;
  std::vector<double> memory;
  while (milliseconds_now() < start + 1000 * seconds) {
    delays.push_back(steerer.steer());
    if (milliseconds_now() < start + 1e4 * static_cast<double>(memory.size() + 1)) continue;
    memory.push_back(show.client.metric("seamline_resident_memory_bytes") / mebibyte);
    if (memory.size() % 2 == 0) operate(show.client, static_cast<int>(memory.size()));
  }
  const RunningShow::Frames watched = show.frames();
  const double rate = 1000 * audience.leave() / (milliseconds_now() - start);

  std::ranges::sort(delays);
  const auto out_of = [](double count) { return std::to_string(std::lround(count)); };
  Result result{
      .milliseconds = delays[delays.size() / 2],
      .figures = {{"at worst, of " + std::to_string(delays.size()) + " moves", delays.back(), "ms"},
                  {"frames lost to the outputs, beside " +
                       out_of(watched.encoded - unwatched.encoded) + " recorded",
                   watched.lost - unwatched.lost, ""},
                  {"with no preview, beside " + out_of(unwatched.encoded - at_start.encoded),
                   unwatched.lost - at_start.lost, ""},
                  {"for each preview that reads", rate, "fps"}}};
  add_memory(result, memory);
  return result;
}

std::vector<Workload> on_both_backends(const std::string& name, const std::string& length,
                                       double seconds) {
  std::vector<Workload> workloads;
  if (!fs::exists(service_program())) return workloads;
  for (const Backend backend : {Backend::cuda, Backend::cpu}) {
    workloads.push_back({name,
                         std::string("from steering to the preview, with ten open for ") + length +
                             (backend == Backend::cuda ? ": 2 x 1080p to 3840x1080 and 1080p"
                                                       : ": 2 x 360p to 1280x360 and 360p"),
                         backend, [=](Stream) { return watch_and_steer(backend, seconds); }});
  }
  return workloads;
}

}  // namespace

std::vector<Workload> serve_workloads() { return on_both_backends("serve", "30 s", 30); }

std::vector<Workload> long_serve_workloads() {
  std::vector<Workload> workloads = on_both_backends("serve-5-minutes", "5 minutes", 300);
  std::ranges::move(on_both_backends("serve-30-minutes", "30 minutes", 1800),
                    std::back_inserter(workloads));
  return workloads;
}

}  // namespace seamline::bench
