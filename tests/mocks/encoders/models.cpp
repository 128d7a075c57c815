// After gst-plugins-bad's sys/nvcodec and sys/va, and NVIDIA's gst-v4l2 and gst-nvvidconv.
#include "tests/mocks/encoders/models.h"

#include <algorithm>
#include <cstdio>

namespace seamline::mock {
namespace {

Property number(const char* name, const char* initial, int most = G_MAXINT) {
  return {name, initial[0] == '-' ? G_TYPE_INT : G_TYPE_UINT, initial, {}, most};
}
Property flag(const char* name, const char* initial = "false") {
  return {name, G_TYPE_BOOLEAN, initial};
}
/// The first is the default.
Property choice(const char* name, std::vector<const char*> nicks) {
  return {name, G_TYPE_ENUM, nicks[0], nicks};
}

std::string raw(const std::string& codec, const char* memory, int least_side) {
  const std::string sides =
      "[" + std::to_string(least_side) + (codec == "h264" ? ",4096]" : ",8192]");
  return std::string("video/x-raw") + memory + ",width=" + sides + ",height=" + sides +
         (codec == "h264" ? ",format=NV12" : ",format={NV12,P010_10LE}");
}

std::string coded(const std::string& codec, const std::string& more = "") {
  return "video/x-" + codec + ",stream-format=byte-stream,alignment=au" + more;
}

std::string hevc_profile(const Situation& now) { return now.ten_bits ? "main-10" : "main"; }

/// gstnvbaseenc.c is the old implementation, and gstnvencoder.cpp the new one.
Model nvenc(const std::string& element, const std::string& codec, int version,
            const std::string& driver) {
  const bool old = version < 26 && element == "nv" + codec + "enc";
  const bool old_names = old || version >= 26;
  const bool has_p_presets = !old && version >= 24;
  const char* mode = old_names ? "rc-mode" : "rate-control";
  const char* constant = old_names ? "constqp" : "cqp";
  const std::string qp = old_names ? "qp-const-" : "qp-";

  std::vector presets{"default", "hp", "hq", "low-latency", "low-latency-hq", "low-latency-hp"};
  if (has_p_presets) {
    presets.insert(version == 24 ? presets.begin() : presets.end(),
                   {"p4", "p1", "p2", "p3", "p5", "p6", "p7"});
  }
  Model model{element, codec, raw(codec, "", 64),
              coded(codec, codec == "h264" ? ",profile={main,high,baseline,constrained-baseline}"
                                           : ",profile={main,main-10}")};
  model.properties = {choice("preset", presets),
                      choice(mode, {"vbr", constant, "cbr", "cbr-hq", "vbr-hq"}),
                      number((qp + 'i').c_str(), "-1", 51),
                      number((qp + 'p').c_str(), "-1", 51),
                      number((qp + 'b').c_str(), "-1", 51),
                      number("bitrate", "0", 2000 * 1024),
                      number("gop-size", old_names ? "75" : "30"),
                      flag(old_names ? "zerolatency" : "zero-reorder-delay")};
  if (has_p_presets) {
    model.properties.push_back(
        choice("tune", {"default", "high-quality", "low-latency", "ultra-low-latency"}));
  }
  model.open = [=](const Situation& now) -> Session {
    if (driver == "busy") return {false, "Failed to create NVENC encoder session"};
    // From 1.26 the element itself maps the dropped presets to the others.
    if (driver == "current" && version < 26 && now.properties.at("preset")[0] != 'p') {
      return {false, old ? "Selected preset not supported" : ""};
    }
    const std::string h264_profile = old ? now.profiles.front() : std::ranges::min(now.profiles);
    return {.profile = codec == "h264" ? h264_profile : hevc_profile(now),
            .quantiser =
                now.properties.at(mode) == constant ? std::stoi(now.properties.at(qp + 'p')) : -1,
            .kilobits = std::stoi(now.properties.at("bitrate")),
            .gop = std::stoi(now.properties.at("gop-size")),
            .writes_mastering_metadata = old};
  };
  return model;
}

/// A low-power encoder, whose driver has no variable bit rate.
Model va(const std::string& codec) {
  return {"va" + codec + "lpenc",
          codec,
          raw(codec, "", 32),
          coded(codec),
          {choice("rate-control", {"cbr", "cqp"}), number("qpi", "26", 51), number("qpp", "26", 51),
           number("qpb", "26", 51), number("bitrate", "0", 2000 * 1024),
           number("key-int-max", "0", 1024)},
          [=](const Situation& now) -> Session {
            const auto value = [&](const char* name) { return std::stoi(now.properties.at(name)); };
            return {.profile = codec == "h264" ? "high" : hevc_profile(now),
                    .quantiser = now.properties.at("rate-control") == "cqp" ? value("qpp") : -1,
                    .kilobits = value("bitrate"),
                    .gop = value("key-int-max"),
                    .labels_colours = false};
          }};
}

Model jetson(const std::string& codec) {
  return {
      "nvv4l2" + codec + "enc",
      codec,
      raw(codec, "(memory:NVMM)", 1),
      coded(codec),
      {codec == "h264" ? choice("profile", {"Baseline", "Main", "High"})
                       : choice("profile", {"Main", "Main10"}),
       choice("control-rate", {"constant_bitrate", "variable_bitrate"}),
       choice("preset-level", {"UltraFastPreset", "DisablePreset", "FastPreset"}),
       flag("ratecontrol-enable", "true"), flag("maxperf-enable"), number("quant-i-frames", "51"),
       number("quant-p-frames", "51"), number("quant-b-frames", "51"), number("bitrate", "4000000"),
       number("iframeinterval", "30"), number("idrinterval", "256")},
      [](const Situation& now) -> Session {
        std::puts("Opening in BLOCKING MODE");
        const auto& set = now.properties;
        const std::map<std::string, std::string> profiles{
            {"Baseline", "baseline"}, {"Main", "main"}, {"High", "high"}, {"Main10", "main-10"}};
        const bool constant =
            set.at("ratecontrol-enable") == "false" && set.at("preset-level") == "DisablePreset";
        return {.opens = now.ten_bits == (set.at("profile") == "Main10"),
                .profile = profiles.at(set.at("profile")),
                .quantiser = constant ? std::stoi(set.at("quant-p-frames")) : -1,
                .kilobits = std::stoi(set.at("bitrate")) / 1000,
                .gop = std::stoi(set.at("idrinterval")),
                .labels_colours = false};
      },
      true};
}

}  // namespace

std::vector<Model> models_for(const std::string& hardware, const std::string& driver) {
  std::vector<Model> models;
  for (const std::string codec : {"h264", "h265"}) {
    if (hardware == "va") models.push_back(va(codec));
    if (hardware == "jetson") models.push_back(jetson(codec));
    if (!hardware.starts_with("nvenc-1.")) continue;
    const int version = std::stoi(hardware.substr(hardware.find('.') + 1));
    for (std::string family : {"nv", "nvcuda", "nvautogpu"}) {
      if (family == "nvcuda" && version >= 26) continue;
      models.push_back(nvenc(family.append(codec).append("enc"), codec, version, driver));
    }
  }
  if (hardware == "jetson") {
    models.push_back({"nvvidconv", "", "video/x-raw,format={I420,NV12,P010_10LE}",
                      "video/x-raw(memory:NVMM),format={I420,NV12,P010_10LE}"});
  }
  return models;
}

}  // namespace seamline::mock
