#include "tests/serve/served.h"

#include <algorithm>

#include "tests/elements/playback.h"

namespace seamline::test {

Obstacle needs_service() {
  return needs({needs_program("seamline-serve"), needs_recording_tools()});
}

Rgb::Rgb(const std::string& coded, int width, int height) : width(width), height(height) {
  Scratch scratch;
  bytes = judged({"ffmpeg", "-v", "error", "-i", scratch.write("picture", coded), "-frames:v", "1",
                  "-s", std::to_string(width) + 'x' + std::to_string(height), "-pix_fmt", "rgb24",
                  "-f", "rawvideo", "-"});
  fail_unless(std::ssize(bytes) == 3L * width * height);
}

std::array<int, 3> Rgb::at(double across, double down) const {
  const auto* pixel = reinterpret_cast<const unsigned char*>(
      &bytes.at(3L * (static_cast<int>(down * height) * width + static_cast<int>(across * width))));
  return {pixel[0], pixel[1], pixel[2]};
}

std::string Rgb::hue_at(double across, double down) const {
  const std::array<int, 3> pixel = at(across, down);
  const auto bright = std::ranges::count_if(pixel, [](int level) { return level > 50; });
  constexpr std::array names{"red", "green", "blue"};
  return bright == 0   ? "black"
         : bright == 1 ? names.at(std::ranges::max_element(pixel) - pixel.begin())
                       : "other";
}

double Rgb::difference_from(const Rgb& other) const {
  double sum = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i)
    sum += std::abs(static_cast<unsigned char>(bytes[i]) -
                    static_cast<unsigned char>(other.bytes.at(i)));
  return sum / static_cast<double>(bytes.size());
}

void await_that(const std::string& what, const std::function<bool()>& condition) {
  for (const gint64 deadline = g_get_monotonic_time() + 60 * G_USEC_PER_SEC; !condition();
       g_usleep(100000))
    fail_if(g_get_monotonic_time() > deadline, "It never came true that %s", what.c_str());
}

Served::Served() {
  use_software_decoders();
  folder.write("rig.json", R"({"version": 1, "output": {"size": [256, 64], "fov": 160}, "cameras": [
    {"name": "left", "size": [160, 90], "lens": {"model": "equidistant", "fov": 100}, "rotation": {"yaw": -40, "pitch": -15}},
    {"name": "right", "size": [160, 90], "lens": {"model": "equidistant", "fov": 100}, "rotation": {"yaw": 40, "pitch": -15}}]})");
  judged({"ffmpeg",
          "-v",
          "error",
          "-f",
          "lavfi",
          "-i",
          "color=red:160x90:10:4",
          "-f",
          "lavfi",
          "-i",
          "color=blue:160x90:10:4",
          "-map",
          "0",
          "-preset",
          "ultrafast",
          folder / "left.mp4",
          "-map",
          "1",
          "-preset",
          "ultrafast",
          folder / "right.mp4"});
}

void Served::write_show(const std::string& lines, const std::string& cameras) {
  folder.write("show.yaml", "rig: rig.json\ncameras: " + cameras + "\nbackend: " + backend() +
                                "\nexposure: off\n" + lines);
}

void Served::launch(const std::vector<std::string>& options) {
  const std::size_t before = log().size();
  std::vector<std::string> command = wrapper;
  command.insert(command.end(),
                 {"seamline", "serve", folder / "show.yaml", "--listen", "127.0.0.1:0"});
  command.insert(command.end(), options.begin(), options.end());
  process_ = std::make_unique<Process>(command, folder / "log");
  await_that("it listens", [&] {
    fail_if(process_->status().has_value(), "%s", log().c_str());
    return log().find("The console is at", before) != std::string::npos;
  });
  api.port = bench::ServiceClient::port_in(log().substr(before));
}

void Served::start(const std::vector<std::string>& options) {
  launch(options);
  await_that("frames leave", [&] {
    const nlohmann::json now = state();
    return now["healthy"] == true && std::ranges::all_of(now["cameras"], [](const auto& camera) {
             return camera["state"] == "live";
           });
  });
}

int Served::stop(int signal) {
  process_->send(signal);
  await_that("it has ended", [&] { return process_->status().has_value(); });
  return process_->status().value_or(-1);
}

void Served::await_output(const std::string& id, const std::string& state) const {
  await_that(id + " is " + state, [&] { return api.get("/api/outputs/" + id)["state"] == state; });
}

void Served::expect_refusal(int status, const std::string& words, const std::string& method,
                            const std::string& path, const std::string& body,
                            const std::string& headers) const {
  const bench::HttpReply reply = api.ask(method, path, body, headers);
  fail_unless(reply.status == status, "%s %s %.80s gives %d: %s", method.c_str(), path.c_str(),
              body.c_str(), reply.status, reply.body.c_str());
  assert_contains(reply.json()["error"].get<std::string>(), words);
}

std::string Served::log() const { return exists(folder / "log") ? read_file(folder / "log") : ""; }

}  // namespace seamline::test
