#include "tools/serve/cameras.h"

#include "core/rig/rig_rules.h"
#include "core/runtime/arguments.h"
#include "gst/gobject/owned.h"
#include "gst/input/uris.h"
#include "tools/serve/main_loop.h"

namespace seamline::serve {
namespace {

std::string camera_key(int number) { return "camera " + std::to_string(number); }

/// Any other scheme might open one of this machine's files or devices.
std::string network_address(const Json& given) {
  constexpr std::string_view schemes = " rtsp rtsps rtspt rtspu rtmp rtmps srt rtp udp http https ";
  const std::string text = given.is_string() ? given.get<std::string>() : "";
  std::string address = gst::take_string(g_strstrip(g_strdup(text.c_str())));
  const gst::Location location(address);
  if (schemes.find(' ' + location.scheme() + ' ') == std::string_view::npos ||
      address.find("://") != location.scheme().size())
    refuse("A camera's address starts with rtsp://, srt://, rtmp://, udp:// or http://");
  if (address.size() > 2048 || address.ends_with("://") ||
      std::ranges::any_of(address, [](char c) { return c == ' ' || g_ascii_iscntrl(c); }) ||
      !g_uri_is_valid(address.c_str(), GUriFlags(G_URI_FLAGS_PARSE_RELAXED | G_URI_FLAGS_ENCODED),
                      nullptr))
    refuse("The address is malformed. It should be like rtsp://user:password@10.0.0.11/live");
  location.check_scheme("The camera");
  return address;
}

}  // namespace

Cameras::Cameras(GstElement* source, const Show& show, SavedState& saved)
    : source_(source), show_(show), saved_(saved) {
  for (const std::string& address : show.cameras) cameras_.push_back({address});
  for (int number = 0; number < count(); ++number) {
    std::string address = show.cameras[number];
    saved_.restore(camera_key(number), address,
                   [&](const Json& value) { address = network_address(value); });
    connect(number, address);
  }
}

void Cameras::connect(int number, const std::string& address) {
  Camera& camera = cameras_[number];
  if (std::exchange(camera.address, address) != address) camera.fault.clear();
  const gst::Location location(address);
  camera.label = location.label();
  if (location.local_path().has_filename())
    camera.label = std::filesystem::path(camera.label).filename();
  std::vector<std::string> addresses;
  addresses.reserve(cameras_.size());
  for (const Camera& each : cameras_) addresses.push_back(each.address);
  gst::set_uris(source_, addresses);
}

void Cameras::set_address(int number, const Json& address) {
  connect(number, network_address(address));
  saved_.set(camera_key(number), show_.cameras[number], cameras_[number].address);
}

void Cameras::reset_address(int number) {
  connect(number, show_.cameras[number]);
  saved_.set(camera_key(number), nullptr, nullptr);
}

Json Cameras::describe(int number) const {
  const Camera& camera = cameras_[number];
  const auto in_rig = std::ranges::find(show_.rig.cameras, number, &seamline::Camera::input);
  const std::string name = in_rig != show_.rig.cameras.end() ? in_rig->name : "";
  return {
      {"number", number},        {"name", name.empty() ? "Camera " + std::to_string(number) : name},
      {"address", camera.label}, {"changed", camera.address != show_.cameras[number]},
      {"state", camera.state},   {"problem", problem_of(camera)}};
}

std::string Cameras::problem_of(const Camera& camera) const {
  if (camera.state == "late")
    return "Its frames come late. The network or the computer is too slow.";
  if (camera.state == "waiting" && camera.fault.empty()) return "Connecting to it.";
  if (camera.state == "waiting" || camera.state == "lost") {
    return "It sends no frames. Check its power, its cable and its address." +
           (camera.fault.empty() ? "" : " (" + camera.fault + ")");
  }
  if (camera.knocked == 0) return "";
  return "It has been knocked by " + number_text(std::round(10 * camera.knocked) / 10) +
         " degrees. Calibrate again.";
}

void Cameras::see(const GstStructure* news) {
  const std::string_view kind = gst_structure_get_name(news);
  int number = -1;
  gst_structure_get_int(news, kind == "stitchmask-alignment" ? "input" : "camera", &number);
  if (number < 0 || number >= count()) return;
  Camera& camera = cameras_[number];
  if (kind == "stitchmask") {
    const std::string old = std::exchange(camera.state, gst_structure_get_string(news, "state"));
    if (old == "waiting" || old == "lost" || camera.state == "lost")
      log_line("Camera " + std::to_string(number) + " is " + camera.state);
  } else if (kind == "stitchsrc") {
    const char* reason = gst_structure_get_string(news, "reason");
    camera.fault = reason != nullptr ? reason : "";
    const std::string name = gst::Location(camera.address).camera_name(number) + ": ";
    if (camera.fault.starts_with(name)) camera.fault.erase(0, name.size());
  } else if (kind == "stitchmask-alignment") {
    gboolean corrected = FALSE;
    gst_structure_get(news, "degrees", G_TYPE_DOUBLE, &camera.knocked, "corrected", G_TYPE_BOOLEAN,
                      &corrected, nullptr);
    if (corrected) camera.knocked = 0;
  }
}

void Cameras::forget_knocks() {
  for (Camera& camera : cameras_) camera.knocked = 0;
}

}  // namespace seamline::serve
