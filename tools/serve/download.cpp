#include "tools/serve/download.h"

#include <fcntl.h>
#include <unistd.h>

#include "gst/gobject/owned.h"

namespace seamline::serve {
namespace {

constexpr goffset piece_bytes = 256 << 10;

struct Download {
  explicit Download(const std::filesystem::path& file)
      : descriptor(open(file.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)) {
    if (descriptor < 0) throw Refusal(Status::not_found, "The file cannot be read");
    end = lseek(descriptor, 0, SEEK_END);
  }
  Download(const Download&) = delete;
  Download& operator=(const Download&) = delete;
  ~Download() { close(descriptor); }

  void send_piece(SoupServerMessage* message) {
    if (place >= end) return;
    std::vector<char> piece(std::min(piece_bytes, end - place));
    const ssize_t count = pread(descriptor, piece.data(), piece.size(), place);
    if (count > 0) {
      place += count;
      soup_message_body_append(soup_server_message_get_response_body(message), SOUP_MEMORY_COPY,
                               piece.data(), count);
    } else {
      // The length has been promised, so only a broken connection tells the client.
      place = end;
      g_socket_shutdown(soup_server_message_get_socket(message), TRUE, TRUE, nullptr);
      soup_message_body_complete(soup_server_message_get_response_body(message));
    }
  }

  int descriptor;
  goffset place = 0;
  goffset end = 0;
};

/// Narrows the download if one range is asked for. A server may answer any other with the whole.
Status choose_range(const Request& request, Download& download) {
  const std::string asked = request.header("Range");
  if (!g_regex_match_simple(R"(^bytes=(\d{1,18}-\d{0,18}|-\d{1,18})$)", asked.c_str(),
                            GRegexCompileFlags(), GRegexMatchFlags()))
    return Status::ok;
  const goffset size = download.end;
  const std::string first = asked.substr(6, asked.find('-') - 6);
  const std::string last = asked.substr(asked.find('-') + 1);
  download.place =
      first.empty() ? std::max<goffset>(size - std::stoll(last), 0) : std::stoll(first);
  if (!first.empty() && !last.empty()) download.end = std::min<goffset>(std::stoll(last) + 1, size);
  if (download.place >= download.end) {
    request.set_header("Content-Range", "bytes */" + std::to_string(size));
    throw Refusal(Status::bad_range, "The range lies outside the file");
  }
  soup_message_headers_set_content_range(
      soup_server_message_get_response_headers(request.message()), download.place, download.end - 1,
      size);
  return Status::partial;
}

}  // namespace

void send_file(const Request& request, const std::filesystem::path& file) {
  SoupServerMessage* message = request.message();
  const auto download = std::make_shared<Download>(file);
  const Status status = choose_range(request, *download);
  // Otherwise libsoup would look for the ranges in a body that it does not hold.
  soup_message_headers_remove(soup_server_message_get_request_headers(message), "Range");
  request.set_header("Content-Type", file.extension() == ".jpg" ? "image/jpeg" : "video/mp4");
  request.set_header("Accept-Ranges", "bytes");
  request.set_header("Content-Disposition", "attachment; filename*=UTF-8''" +
                                                gst::take_string(g_uri_escape_string(
                                                    file.filename().c_str(), nullptr, FALSE)));
  soup_message_headers_set_content_length(soup_server_message_get_response_headers(message),
                                          download->end - download->place);
  soup_message_body_set_accumulate(soup_server_message_get_response_body(message), FALSE);
  for (const char* signal : {"wrote-headers", "wrote-chunk"})
    on_signal<>(message, signal, [=] { download->send_piece(message); });
  request.reply(status, nullptr, "");
}

}  // namespace seamline::serve
