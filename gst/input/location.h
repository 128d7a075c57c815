// Where a camera is, and how to speak of it without giving its password away.
#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace seamline::gst {

/// A URI or a file's path, as a user wrote it. Cameras take their passwords before the host, in the
/// path and in the query, and a mistyped URI may hold one anywhere.
class Location {
 public:
  explicit Location(const std::string& text);

  [[nodiscard]] const std::string& uri() const { return uri_; }
  [[nodiscard]] const std::string& scheme() const { return scheme_; }
  /// Empty for what is no local file.
  [[nodiscard]] const std::filesystem::path& local_path() const { return path_; }
  /// That path, and the chapters that it stands for if they can be told.
  [[nodiscard]] std::vector<std::filesystem::path> local_files() const;
  /// The video track, from 1, that a file's URI names by #track=N.
  [[nodiscard]] std::optional<int> track() const { return track_; }
  /// True for the schemes that serve files. Every other is taken for a camera.
  [[nodiscard]] bool is_recording() const;
  /// Whether the URI's query has this key.
  [[nodiscard]] bool sets(const char* key) const;
  /// Throws unless GStreamer has a source for it. The error starts with `name`.
  void check_scheme(const std::string& name) const;

  /// A file's path, or a URI's scheme, host and port: less where they cannot be told from the rest.
  [[nodiscard]] const std::string& label() const { return label_; }
  /// Such as "Camera 1 (rtsp://left:554)".
  [[nodiscard]] std::string camera_name(std::size_t camera) const;
  /// Whether another element's text quotes anything that the label leaves out.
  [[nodiscard]] bool is_revealed_by(const std::string& text) const;

 private:
  std::string uri_;
  std::string scheme_;
  std::filesystem::path path_;
  std::optional<int> track_;
  std::string label_;
  std::set<std::string> secret_words_;
};

/// True unless all these URIs or paths are of recordings.
bool any_is_live(const std::vector<std::string>& locations);

}  // namespace seamline::gst
