#include "gst/input/chapter_list.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <regex>
#include <set>
#include <span>

#include "core/rig/syntax/plain_text.h"
#include "gst/gobject/owned.h"
#include "gst/input/location.h"
#include "gst/input/video_tracks.h"
#include "seamline/error.h"

namespace seamline::gst {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse_chapters(const std::string& reason) {
  throw Error(Error::Kind::file, reason);
}

std::string in_capitals(const fs::path& name) {
  return take_string(g_ascii_strup(name.c_str(), -1));
}

/// Proxies are .LRV and .LRF, or Insta360's LRV_*. A Mac leaves a hidden twin of each file.
bool is_video(const fs::directory_entry& entry) {
  static const std::set<std::string> extensions{".360", ".AVI", ".INSV", ".M2TS", ".M4V", ".MKV",
                                                ".MOV", ".MP4", ".MTS",  ".MXF",  ".TS",  ".WEBM"};
  const std::string name = in_capitals(entry.path().filename());
  return extensions.contains(fs::path(name).extension()) && !name.starts_with('.') &&
         !name.starts_with("LRV_") && !entry.is_directory() && !is_second_lens(entry);
}

/// A card keeps its recordings two folders down, in DCIM.
std::vector<fs::path> videos_in(const fs::path& folder, int depth = 2) {
  std::vector<fs::path> videos;
  std::vector<fs::path> inner;
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (is_video(entry)) videos.push_back(entry);
    const bool leads_on = in_capitals(entry.path().filename()) == "DCIM" ||
                          in_capitals((folder / "").parent_path().filename()) == "DCIM";
    if (entry.is_directory() && leads_on && depth > 0) inner.push_back(entry);
  }
  if (!videos.empty()) return videos;
  for (const fs::path& next : inner)
    std::ranges::copy(videos_in(next, depth - 1), std::back_inserter(videos));
  return videos;
}

struct ChapterName {
  std::string recording;
  int number = 0;
  bool may_be_several = false;
};

ChapterName read_name(const fs::path& file) {
  struct Scheme {
    std::regex pattern;
    const char* recording;
    const char* number;
    bool may_be_several = false;
  };
  static const std::array schemes{
      Scheme{std::regex(R"(G([HXS])(\d\d)(\d{4}))"), "G$1 $3", "$2"},
      Scheme{std::regex(R"(GOPR(\d{4}))"), "GP $1", "0"},
      Scheme{std::regex(R"(GP(\d\d)(\d{4}))"), "GP $2", "$1"},
      // GoPro's loop recording.
      Scheme{std::regex(R"((G[HX][A-Z]{2})(\d{4}))"), "$1", "$2"},
      Scheme{std::regex(R"((DJI_\d{4})_(\d{3}))"), "$1", "$2"},
      Scheme{std::regex(R"(DJI_(?:\d{14}_)?(\d{4})(_[A-Z])?)"), "DJI$2", "$1", true},
      Scheme{std::regex(R"(((?:PRO_)?VID_\d{8}_\d{6}_\d\d)_(\d{3,4}))"), "$1", "$2"}};
  const std::string stem = in_capitals(file.stem());
  for (const Scheme& scheme : schemes) {
    std::smatch match;
    if (!std::regex_match(stem, match, scheme.pattern)) continue;
    return {match.format(scheme.recording) + in_capitals(file.extension()),
            std::stoi(match.format(scheme.number)), scheme.may_be_several};
  }
  return {file.string()};
}

ChapterList list_folder(const fs::path& folder) {
  std::map<std::string, std::multimap<int, fs::path>> named;
  for (const fs::path& file : videos_in(folder)) {
    const ChapterName name = read_name(file);
    named[name.recording].emplace(name.number, file);
  }
  std::vector<std::vector<fs::path>> recordings;
  std::string gap;
  for (const auto& [name, chapters] : named) {
    std::optional<int> last;
    for (const auto& [number, file] : chapters) {
      const bool follows = last && number == *last + 1;
      if (!last || number == *last || (!follows && read_name(file).may_be_several)) {
        recordings.emplace_back();
      } else if (!follows) {
        gap = recordings.back().back().filename().string() + " and " + file.filename().string();
      }
      recordings.back().push_back(file);
      last = number;
    }
  }
  if (recordings.empty()) refuse_chapters("It is a folder with no video in it");
  if (recordings.size() > 1) refuse_recordings(recordings);
  if (!gap.empty()) {
    refuse_chapters("A chapter is missing between " + gap +
                    ". To join them all the same, list them in an .m3u playlist");
  }
  return {recordings[0], read_name(recordings[0][0]).may_be_several};
}

fs::path entry_in(const fs::path& playlist, std::string line) {
  if (line.size() > 1 && line.front() == '"' && line.back() == '"')
    line = line.substr(1, line.size() - 2);
  if (line.starts_with("file:")) line = Location(line).local_path();
  std::error_code unknown;
  if (!exists(playlist.parent_path() / line, unknown)) {
    // Windows parts its folders by backslashes, and VLC escapes a name as in a URI.
    std::ranges::replace(line, '\\', '/');
    if (gchar* plain = g_uri_unescape_string(line.c_str(), nullptr)) line = take_string(plain);
  }
  return playlist.parent_path() / line;
}

ChapterList list_playlist(const fs::path& playlist) {
  static const std::regex line_end(R"(\r\n|\r|\n)");
  const std::string text(formats::plain_utf8(formats::read_text(playlist, "playlist")));
  ChapterList list;
  int number = 0;
  for (std::sregex_token_iterator each(text.begin(), text.end(), line_end, -1);
       each != std::sregex_token_iterator(); ++each) {
    const std::string line = g_strstrip(each->str().data());
    ++number;
    if (line.empty() || line[0] == '#') continue;
    const fs::path& file = list.files.emplace_back(entry_in(playlist, line));
    if (std::error_code unknown; !is_regular_file(file, unknown)) {
      refuse_chapters("Its line " + std::to_string(number) +
                      " names no file: " + Location(line).label());
    }
  }
  if (list.files.empty()) refuse_chapters("It is a playlist with no file in it");
  return list;
}

}  // namespace

bool has_chapters(const fs::path& path) {
  std::error_code unknown;
  if (is_directory(path, unknown)) return true;
  return in_capitals(path.extension()) == ".M3U" && is_regular_file(path, unknown) &&
         formats::read_text(path, "playlist").find("#EXT-X-") == std::string::npos;
}

ChapterList list_chapters(const fs::path& path) try {
  return is_directory(path) ? list_folder(path) : list_playlist(path);
} catch (const fs::filesystem_error& error) {
  refuse_chapters(error.code().message());
}

void refuse_recordings(const std::vector<std::vector<fs::path>>& several) {
  constexpr std::size_t most = 20;
  std::string names;
  for (const auto& files : std::span(several).first(std::min(several.size(), most))) {
    names.append(names.empty() ? "" : ", ").append(files.front().filename());
    if (files.size() > 1) names.append(" to ").append(files.back().filename());
  }
  refuse_chapters("It holds " + std::to_string(several.size()) + " recordings: " + names +
                  (several.size() > most ? " and more" : "") +
                  ". Name one file, give one recording a folder of its own, or list its chapters "
                  "in an .m3u playlist");
}

}  // namespace seamline::gst
