#include <iomanip>
#include <iostream>
#include <nlohmann/json.hpp>

#include "core/rig/body.h"
#include "core/rig/rig_rules.h"
#include "core/runtime/arguments.h"
#include "core/runtime/atomic_file.h"
#include "core/stitch/view/panorama_model.h"
#include "tools/rig/commands.h"
#include "tools/rig/coverage.h"
#include "tools/rig/png_file.h"

namespace seamline::commands {
namespace {

using Json = nlohmann::ordered_json;

/// Degrees. Less leaves no room to hide a step in exposure, or a little parallax.
constexpr double thin_overlap = 5;

struct Findings {
  Rig rig;
  Coverage coverage{rig};
  std::vector<Overlap> overlaps = coverage.overlaps();
  std::vector<Region> blind_spots = coverage.blind_spots();
};

bool is_thin(const Overlap& overlap) {
  return overlap.needed && overlap.region.width < thin_overlap;
}

/// The output's size when its middle has the detail of the sharpest camera's.
std::array<int, 2> natural_size(const Rig& rig) {
  const Output output = framed_output(rig, {});
  double detail = 0;
  for (const Camera& camera : rig.cameras)
    detail = std::max(detail, CameraModel(camera).pixels_per_radian());
  const kernels::Panorama panorama = panorama_of(output, output.width, output.height);
  // A little off the middle, where a cube map has an edge.
  const auto at = [&](double right) {
    return panorama
        .direction_of({(output.width - 1) / 2.0 + right, (output.height - 1) / 2.0 - 0.25})
        .value_or(Double3{});
  };
  const Double3 apart = at(0.25) - at(-0.25);
  const double scale = std::min(detail * 2 * length(apart),
                                1.0 * max_frame_side / std::max(output.width, output.height));
  const int width = 16 * std::max(1, static_cast<int>(std::lround(output.width * scale / 16)));
  return {
      width,
      2 * std::max(1, static_cast<int>(std::lround(0.5 * width * output.height / output.width)))};
}

std::string rounded(double number) { return number_text(std::round(number * 10) / 10 + 0.0); }
std::string percent(double share) { return rounded(100 * share) + "%"; }

std::string place_of(const Region& region) {
  if (std::abs(region.latitude) > 80) return region.latitude > 0 ? "straight up" : "straight down";
  return "at longitude " + rounded(std::round(region.longitude)) + ", latitude " +
         rounded(std::round(region.latitude));
}

std::vector<std::string> problems_of(const Findings& findings) {
  std::vector<std::string> problems;
  for (const Overlap& overlap : findings.overlaps) {
    if (!is_thin(overlap)) continue;
    problems.push_back("The overlap of cameras " + std::to_string(overlap.first) + " and " +
                       std::to_string(overlap.second) + ", " + place_of(overlap.region) +
                       ", is too thin to hide a seam: aim for " + rounded(2 * thin_overlap) +
                       " degrees or more.");
  }
  const int count = static_cast<int>(findings.rig.cameras.size());
  for (int i = 0; i < count; ++i) {
    const auto has_it = [&](const Overlap& overlap) {
      return overlap.first == i || overlap.second == i;
    };
    if (is_spread_out(findings.rig) && !findings.rig.cameras[i].position) {
      problems.push_back("Camera " + std::to_string(i) +
                         " has no position, so it is taken to be at the rig's centre.");
    }
    if (findings.coverage.share(i) == 0) {
      problems.push_back("Camera " + std::to_string(i) +
                         " shows next to nothing: look at its lens, crop and masks.");
    } else if (count > 1 && std::ranges::none_of(findings.overlaps, has_it)) {
      problems.push_back("Camera " + std::to_string(i) + " overlaps no other.");
    }
  }
  return problems;
}

void print_cameras(const Findings& findings) {
  std::cout << "Camera  Input  Size         Lens             Sees (degrees)      Yaw   Pitch    "
               "Roll  Name\n";
  for (int i = 0; i < std::ssize(findings.rig.cameras); ++i) {
    const Camera& camera = findings.rig.cameras[i];
    const auto [across, down] = findings.coverage.fov(i);
    std::cout << std::left << std::setw(8) << i << std::setw(7) << camera.input << std::setw(13)
              << size_text(camera.width, camera.height) << std::setw(17) << camera.lens.model
              << std::setw(15) << rounded(across) + " x " + rounded(down) << std::right;
    for (const double angle : {camera.rotation.yaw, camera.rotation.pitch, camera.rotation.roll}) {
      std::cout << std::setw(8) << rounded(angle);
    }
    std::string name = camera.name;
    std::ranges::replace_if(name, [](unsigned char c) { return c < ' '; }, '?');
    std::cout << "  " << name << '\n';
  }
}

void print_ground(const Rig& rig, double ground) {
  const auto metres = [](double length) {
    return number_text(std::round(length * 100) / 100 + 0.0);
  };
  std::cout << "\nThe rig looks at the ground, " << metres(ground) << " m below its centre.\n";
  for (int i = 0; i < std::ssize(rig.cameras); ++i) {
    const Double3 at = camera_position(rig.cameras[i]);
    std::cout << "  Camera " << i << " is " << metres(ground - at.y) << " m above it, "
              << metres(at.x) << " m to the right and " << metres(at.z) << " m forward.\n";
  }
  const std::vector<Point> body = body_of(rig);
  if (body.empty()) return;
  std::cout << "  The vehicle's body is masked out, with the corners";
  for (const Point& corner : body)
    std::cout << " (" << metres(corner.x) << ", " << metres(corner.y) << ')';
  std::cout << ".\n";
}

void print_list(const char* heading, const std::vector<std::string>& lines) {
  if (!lines.empty()) std::cout << '\n' << heading << ":\n";
  for (const std::string& line : lines) std::cout << "  " << line << '\n';
}

void print_sentences(const Findings& findings) {
  const auto& [rig, coverage, overlaps, blind_spots] = findings;
  print_cameras(findings);
  if (rig.ground) print_ground(rig, *rig.ground);
  if (blind_spots.empty()) {
    std::cout << "\nThe rig covers the whole sphere, with no blind spots.\n";
  } else {
    std::cout << "\nThe rig covers " << percent(std::min(coverage.share(), 0.999))
              << " of the sphere and " << rounded(coverage.degrees_of_horizon())
              << " degrees of the horizon.\n";
  }
  const auto [width, height] = natural_size(rig);
  std::cout << "Its panorama is " << rig.output.projection << ", "
            << (is_top_down(rig.output) ? rounded(usual_span(rig)) + " metres"
                                        : rounded(rig.output.fov) + " degrees")
            << " wide and " << size_text(rig.output.width, rig.output.height)
            << ", and the cameras fill " << percent(coverage.share_of(framed_output(rig, {})))
            << " of it.\nThe natural size, which keeps the cameras' detail, is "
            << size_text(width, height) << ".\n";

  std::vector<std::string> lines;
  lines.reserve(overlaps.size());
  for (const auto& [first, second, region, needed] : overlaps) {
    lines.push_back(std::to_string(first) + " and " + std::to_string(second) + ": up to " +
                    rounded(region.width) + " degrees wide, " + percent(region.share) +
                    " of the sphere");
  }
  print_list("Overlaps", lines);
  lines.clear();
  for (const Region& spot : blind_spots) {
    constexpr std::size_t most = 8;
    if (lines.size() == most) {
      lines.push_back("and " + std::to_string(blind_spots.size() - most) + " smaller ones");
      break;
    }
    lines.push_back(rounded(spot.width) + " degrees wide " + place_of(spot) + ", " +
                    percent(spot.share) + " of the sphere");
  }
  print_list("Blind spots", lines);
  print_list("Problems", problems_of(findings));
  print_list("Warnings", rig.warnings);
}

Json to_json(const Region& region) {
  return {{"width", region.width},
          {"share", region.share},
          {"longitude", region.longitude},
          {"latitude", region.latitude}};
}

void print_json(const Findings& findings) {
  const auto& [rig, coverage, overlaps, blind_spots] = findings;
  Json json = Json::parse(seamline::to_json(rig));
  json.erase("version");
  for (int i = 0; i < std::ssize(rig.cameras); ++i) {
    json["cameras"][i]["fov"] = coverage.fov(i);
    json["cameras"][i]["share"] = coverage.share(i);
  }
  json["inputs"] = rig.input_count();
  json["coverage"] = {{"sphere", coverage.share()},
                      {"horizon", coverage.degrees_of_horizon()},
                      {"output", coverage.share_of(framed_output(rig, {}))}};
  json["natural_size"] = natural_size(rig);
  json["overlaps"] = json["blind_spots"] = Json::array();
  for (const Overlap& overlap : overlaps) {
    Json entry = {{"cameras", {overlap.first, overlap.second}}, {"thin", is_thin(overlap)}};
    entry.update(to_json(overlap.region));
    json["overlaps"].push_back(entry);
  }
  for (const Region& spot : blind_spots) json["blind_spots"].push_back(to_json(spot));
  json["problems"] = problems_of(findings);
  json["warnings"] = rig.warnings;
  std::cout << json.dump(2, ' ', false, Json::error_handler_t::replace) << '\n';
}

}  // namespace

void run(const Check& options) {
  check_outputs({options.picture}, options.rig.paths());
  const Findings findings{options.rig.read()};
  if (!options.picture.empty())
    write_png(findings.coverage.picture(findings.rig.field).view(), options.picture);
  (options.json ? print_json : print_sentences)(findings);
  if (!std::cout.flush()) refuse("The findings cannot be printed");
}

}  // namespace seamline::commands
