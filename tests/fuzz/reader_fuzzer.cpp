// A libFuzzer target for each reader: SEAMLINE_FUZZ_FORMAT names one, and tests/fuzz/run sets it.
// A reader must refuse with an Error, or give a rig that can be used, saved and read back.
// The telemetry's readers must refuse, or give readings that can be integrated.
#include <cstdint>
#include <cstdlib>
#include <map>
#include <sstream>

#include "core/rig/camera_model.h"
#include "core/rig/formats/formats.h"
#include "core/rig/formats/hugin_export.h"
#include "core/rig/recordings/recorded_rig.h"
#include "core/rig/rig_rules.h"
#include "tools/steady/sensor_track.h"

namespace {

using namespace seamline;
using namespace seamline::formats;

/// Null for recordings, which are not text.
const Format* chosen_format() {
  const std::map<std::string, const Format*> formats{{"seamline", &seamline_json},
                                                     {"hugin", &hugin},
                                                     {"ptgui-script", &ptgui_script},
                                                     {"ptgui-json", &ptgui_json},
                                                     {"videostitch", &videostitch},
                                                     {"kalibr", &kalibr},
                                                     {"ros", &ros},
                                                     {"opencv", &opencv},
                                                     {"gyroflow", &gyroflow},
                                                     {"insta360", nullptr},
                                                     {"tagged", nullptr},
                                                     {"telemetry", nullptr}};
  const char* name = std::getenv("SEAMLINE_FUZZ_FORMAT");
  return formats.at(name != nullptr ? name : "seamline");
}

/// As parse_rig(), but what would turn into another format stays with this reader.
Rig read(const Format& format, std::string_view text) {
  std::vector<Source> sources;
  // A form feed starts the next file.
  for (std::size_t end = 0; end != std::string_view::npos; text.remove_prefix(end + 1)) {
    end = format.joins_files ? text.find('\f') : std::string_view::npos;
    Source& source = sources.emplace_back(Source{"fuzz", text.substr(0, end)});
    recognise(source);
  }
  const bool hinted = text.size() % 2 == 0;
  Rig rig = format.parse(sources, hinted ? ImportHints{640, 480, "", 1} : ImportHints{});
  check_rig(rig);
  return rig;
}

Rig read_recording(std::string_view bytes) {
  std::istringstream file{std::string(bytes)};
  const std::optional<Rig> rig = recordings::rig_in(file, /*is_insv=*/true);
  if (!rig) refuse_rig("it holds no rig");
  return *rig;
}

void read_sensors(std::string_view bytes) {
  std::istringstream file{std::string(bytes)};
  steady::SensorTrack track(-1, 10, 0.004);
  try {
    steady::read_telemetry(
        file, [&](const steady::Reading& reading) { track.add(reading.time, reading.value); });
  } catch (const Error&) {
    return;
  }
  const auto turn = track.turn(0, 0.05, {}, 1);
  if (turn && !(std::abs(length(turn->x) - 1) < 1e-6)) std::abort();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const Format* const format = chosen_format();
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  if (format == nullptr) read_sensors(bytes);
  Rig rig;
  try {
    rig = format != nullptr ? read(*format, bytes) : read_recording(bytes);
  } catch (const Error&) {
    return 0;
  }
  const CameraModel model(rig.cameras.back());
  const auto ray = model.direction_of({0, 0});
  if (ray && !(std::abs(dot(*ray, *ray) - 1) < 1e-6)) std::abort();
  if (parse_rig(to_json(rig)).cameras.size() != rig.cameras.size()) std::abort();
  // Fitting Hugin's lenses is slow, so only a share of the inputs pay for it.
  if (size % 16 != 0) return 0;
  try {
    std::vector<std::string> warnings;
    to_pto(rig, warnings);
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
