#include "tools/stitch/inputs.h"

#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <limits>

#include "core/arguments.h"
#include "gst/uris.h"
#include "tools/output/file_parts.h"

namespace seamline::stitch {
namespace {

using namespace output;

std::string camera_name(std::size_t camera, const std::string& location) {
  return "Camera " + std::to_string(camera) + " (" + gst::label_of(gst::as_uri(location)) + ")";
}

/// Empty for what is no local file.
std::string path_of(const std::string& location) {
  const std::string uri = gst::as_uri(location);
  if (uri != location) return location;
  if (gst::scheme_of(uri) == "fd") return "/proc/self/fd/" + uri.substr(sizeof "fd:/");
  return gst::take_string(g_filename_from_uri(uri.c_str(), nullptr, nullptr));
}

/// How long an MP4, Matroska or AVI file says that it is. Their demuxers just end where it does.
std::uint64_t stated_size(std::istream& file, std::uint64_t size) {
  const std::string start = read_bytes(file, 0, 12);
  if (start.starts_with(ebml_header_id)) {
    const auto header = read_ebml_element(file, 0, size);
    const auto segment = header ? read_ebml_element(file, header->end, size) : std::nullopt;
    return segment && segment->type == ebml_segment_id ? segment->end : size;
  }
  if (start.starts_with("RIFF") && start.ends_with("AVI ")) {
    const guint32 length = GST_READ_UINT32_LE(start.data() + 4);
    return length == G_MAXUINT32 ? size : 8 + std::uint64_t{length};
  }
  if (start.find("ftyp") != 4) return size;
  // Some cameras put data of their own after the last box, so only these types are believed.
  for (auto box = read_box(file, 0, size); box; box = read_box(file, box->end, size)) {
    if (box->end < size) continue;
    return box->type == "mdat" || box->type == "moov" || box->type == "moof" ? box->end : size;
  }
  return size;
}

/// libjpeg would make up the rest of the picture.
bool is_truncated_jpeg(std::istream& file) {
  if (read_bytes(file, 0, 3) != "\xFF\xD8\xFF") return false;
  // The segments before the scan may hold a thumbnail, with an end marker of its own.
  std::uint64_t place = 2;
  for (std::string head; (head = read_bytes(file, place, 4)).size() == 4 && head[0] == '\xFF' &&
                         head[1] != '\xDA' && head[1] != '\xFF';) {
    place += 2 + GST_READ_UINT16_BE(head.data() + 2);
  }
  file.seekg(static_cast<std::streamoff>(place));
  while (file.ignore(std::numeric_limits<std::streamsize>::max(), 0xFF).good()) {
    if (file.peek() == 0xD9) return false;
  }
  return true;
}

}  // namespace

void check_recordings(const std::vector<std::string>& cameras, const std::string& output) {
  for (std::size_t camera = 0; camera < cameras.size(); ++camera) {
    if (cameras[camera].empty()) refuse("Camera " + std::to_string(camera) + " has an empty name");
    const std::filesystem::path path = path_of(cameras[camera]);
    if (path.empty()) continue;
    const auto fail = [&](const std::string& reason) {
      throw Error(Error::Kind::file, camera_name(camera, cameras[camera]) + reason);
    };
    if (access(path.c_str(), R_OK) != 0) {
      fail(" cannot be read: " + std::generic_category().message(errno));
    }
    if (std::error_code missing; equivalent(path, output, missing)) {
      fail(" is also the output: name another with -o");
    }
    if (is_directory(path)) fail(" is a folder");
    if (!is_regular_file(path)) continue;
    const std::uint64_t size = file_size(path);
    if (size == 0) fail(" is empty");
    std::ifstream file(path, std::ios::binary);
    if (const std::uint64_t stated = stated_size(file, size); stated > size) {
      fail(" is truncated: it has " + std::to_string(size) + " bytes of at least " +
           std::to_string(stated));
    }
    if (is_truncated_jpeg(file)) fail(" is truncated: its picture has no end");
  }
}

void CameraWatch::watch(GstElement* stitch, const std::vector<std::string>& cameras) {
  for (std::size_t camera = 0; camera < cameras.size(); ++camera) {
    Stream& stream = streams_.emplace_back(camera_name(camera, cameras[camera]));
    const std::string name = "sink_" + std::to_string(camera);
    gst_pad_add_probe(
        gst::adopt(gst_element_get_static_pad(stitch, name.c_str())).get(),
        GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM,
        [](GstPad* pad, GstPadProbeInfo* info, gpointer self) {
          static_cast<Stream*>(self)->see(pad, info);
          return GST_PAD_PROBE_OK;
        },
        &stream, nullptr);
  }
}

void CameraWatch::Stream::see(GstPad* pad, GstPadProbeInfo* info) {
  if (GST_IS_BUFFER(info->data)) {
    const GstBuffer* frame = GST_PAD_PROBE_INFO_BUFFER(info);
    ++frames;
    if (GST_BUFFER_FLAG_IS_SET(frame, GST_BUFFER_FLAG_CORRUPTED)) ++damaged;
    if (!GST_BUFFER_PTS_IS_VALID(frame)) return;
    first = std::min(first, frame->pts);
    span = frame->pts - first + (GST_BUFFER_DURATION_IS_VALID(frame) ? frame->duration : 0);
  } else if (GST_IS_EVENT(info->data) && GST_EVENT_TYPE(info->data) == GST_EVENT_EOS) {
    gint64 length = 0;
    if (gst_pad_peer_query_duration(pad, GST_FORMAT_TIME, &length)) stated_length = length;
  }
}

void CameraWatch::see(GstMessage* message, Console& console) const {
  if (!gst_message_has_name(message, "stitchmask")) return;
  const GstStructure* change = gst_message_get_structure(message);
  int camera = 0;
  guint64 time = 0;
  if (g_strcmp0(gst_structure_get_string(change, "state"), "lost") == 0 &&
      gst_structure_get(change, "camera", G_TYPE_INT, &camera, "running-time", G_TYPE_UINT64, &time,
                        nullptr) &&
      camera < std::ssize(streams_)) {
    console.warn(streams_[camera].name + " has no picture at " + time_text(1e-9 * time) +
                 ", and the others go on");
  }
}

std::string CameraWatch::early_end() const {
  for (const Stream& stream : streams_) {
    // The stated length may be that of the sound, or a guess.
    const double stated = 1e-9 * stream.stated_length;
    const double found = 1e-9 * stream.span;
    if (stream.frames == 1 || found >= std::min(stated - 1, 0.9 * stated)) continue;
    return stream.name + " is damaged or truncated: it says that it lasts " + time_text(stated) +
           ", and its pictures end after " + time_text(found) +
           ". With --duration it is stitched as it is";
  }
  return "";
}

void CameraWatch::warn_of_damage(Console& console) const {
  for (const Stream& stream : streams_) {
    if (stream.damaged == 0) continue;
    console.warn(stream.name + " has " + std::to_string(stream.damaged) + " damaged frame(s)");
  }
}

}  // namespace seamline::stitch
