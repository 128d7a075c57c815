#include "gst/input/location.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "gst/gobject/owned.h"
#include "gst/input/chapter_list.h"
#include "gst/input/video_tracks.h"
#include "seamline/error.h"

namespace seamline::gst {
namespace {

constexpr const char* malformed_label = "a malformed URI";

struct UriParts {
  bool valid = false;
  std::string host;
  int port = -1;
  std::string path;  ///< With its escapes, as are the rest.
  std::string query;
  std::string fragment;
};

UriParts split_uri(const std::string& uri) {
  gchar* host = nullptr;
  gchar* path = nullptr;
  gchar* query = nullptr;
  gchar* fragment = nullptr;
  int port = -1;
  const bool valid =
      g_uri_split(uri.c_str(), GUriFlags(G_URI_FLAGS_PARSE_RELAXED | G_URI_FLAGS_ENCODED), nullptr,
                  nullptr, &host, &port, &path, &query, &fragment, nullptr);
  return {
      valid, take_string(host), port, take_string(path), take_string(query), take_string(fragment)};
}

std::string unescaped(const std::string& text) {
  gchar* plain = g_uri_unescape_string(text.c_str(), nullptr);
  return plain != nullptr ? take_string(plain) : text;
}

/// Empty where what looks like the host may be a user's name or part of a password: that is so if
/// an @ follows it, as in rtsp://admin:12/34@camera, unless it can only be an address.
std::string host_and_port(const UriParts& uri) {
  const bool is_address = g_hostname_is_ip_address(uri.host.c_str()) || uri.host == "localhost";
  const bool is_name = std::ranges::all_of(
      uri.host, [](char c) { return g_ascii_isalnum(c) || c == '.' || c == '-' || c == '_'; });
  const bool is_last = (uri.path + uri.query + uri.fragment).find('@') == std::string::npos;
  if (!uri.valid || !(is_address || (is_name && is_last))) return "";
  const std::string host =
      uri.host.find(':') == std::string::npos ? uri.host : "[" + uri.host + "]";
  return uri.port < 0 ? host : host + ":" + std::to_string(uri.port);
}

/// Text such as rtsp//admin:secret@camera, or camera/live?key=secret.
bool resembles_uri(const std::string& text) {
  const auto has = [&](const char* part) { return text.find(part) != std::string::npos; };
  return has("//") || has(":/") || has("?") || has("=") ||
         (has("@") && text.find(':') < text.rfind('@'));
}

/// The runs of letters and digits, in lower case.
std::set<std::string> words_of(const std::string& text) {
  std::set<std::string> words;
  std::string word;
  for (const char c : text + " ") {
    if (g_ascii_isalnum(c) || static_cast<unsigned char>(c) > 127) {
      word += g_ascii_tolower(c);
    } else if (!word.empty()) {
      words.insert(std::exchange(word, {}));
    }
  }
  return words;
}

}  // namespace

Location::Location(const std::string& text) {
  const auto exists = [](const std::string& path) {
    return g_file_test(path.c_str(), G_FILE_TEST_EXISTS) != FALSE;
  };
  if (exists(text) || !gst_uri_is_valid(text.c_str())) {
    uri_ = take_string(gst_filename_to_uri(text.c_str(), nullptr));
    scheme_ = "file";
    path_ = text;
  } else {
    uri_ = text;
    scheme_ = take_string(gst_uri_get_protocol(text.c_str()));
    const UriParts parts = split_uri(text);
    if (scheme_ == "file") path_ = unescaped(parts.path);
    if (scheme_ == "file" && parts.fragment.starts_with("track=")) {
      track_ = static_cast<int>(std::clamp<gint64>(
          g_ascii_strtoll(parts.fragment.c_str() + std::strlen("track="), nullptr, 10), 0,
          G_MAXINT));
    }
    if (scheme_ == "fd") path_ = "/proc/self/fd/" + parts.host;
    // Without its slashes, the scheme may be a user's name.
    const bool has_host = text.compare(scheme_.size(), 3, "://") == 0;
    label_ = has_host ? scheme_ + "://" + host_and_port(parts)
             : gst_uri_protocol_is_supported(GST_URI_SRC, scheme_.c_str()) ? scheme_ + ":"
                                                                           : malformed_label;
  }
  if (scheme_ == "file" && !path_.empty()) {
    const bool is_path = exists(path_) || !resembles_uri(path_);
    label_ = is_path ? take_string(g_utf8_make_valid(path_.c_str(), -1)) : malformed_label;
    if (is_path) return;
  }
  secret_words_ = words_of(text + " " + unescaped(text));
  if (label_ == malformed_label) return;
  for (const std::string& shown : words_of(label_)) secret_words_.erase(shown);
}

std::vector<std::filesystem::path> Location::local_files() const try {
  std::vector<std::filesystem::path> files;
  if (has_chapters(path_)) files = list_chapters(path_).files;
  files.push_back(path_);
  for (std::size_t i = files.size(); i-- > 0;) {
    if (const auto other = other_lens_of(files[i])) files.push_back(*other);
  }
  return files;
} catch (const Error&) {
  return {path_};  // Opening it gives the error.
}

bool Location::is_recording() const {
  constexpr std::array<std::string_view, 8> schemes{"file", "http", "https", "ftp",
                                                    "sftp", "smb",  "data",  "fd"};
  return std::ranges::find(schemes, scheme_) != schemes.end();
}

bool Location::sets(const char* key) const {
  GstUri* uri = gst_uri_from_string(uri_.c_str());
  if (uri == nullptr) return false;
  const bool found = gst_uri_query_has_key(uri, key);
  gst_uri_unref(uri);
  return found;
}

void Location::check_scheme(const std::string& name) const {
  if (gst_uri_protocol_is_supported(GST_URI_SRC, scheme_.c_str())) return;
  throw std::runtime_error(label_ == malformed_label
                               ? name + " is no file, and no URI: that starts like rtsp://"
                               : name + ": GStreamer has no plugin that opens " + scheme_ + "://");
}

std::string Location::camera_name(std::size_t camera) const {
  return "Camera " + std::to_string(camera) + " (" + label_ + ")";
}

bool Location::is_revealed_by(const std::string& text) const {
  // A shorter word would be found inside too many others.
  constexpr std::size_t distinctive = 4;
  const std::set<std::string> words = words_of(text);
  return text.find("://") != std::string::npos ||
         std::ranges::any_of(secret_words_, [&](const std::string& secret) {
           return std::ranges::any_of(words, [&](const std::string& word) {
             return secret.size() < distinctive ? word == secret
                                                : word.find(secret) != std::string::npos;
           });
         });
}

bool any_is_live(const std::vector<std::string>& locations) {
  return !std::ranges::all_of(
      locations, [](const std::string& text) { return Location(text).is_recording(); });
}

}  // namespace seamline::gst
