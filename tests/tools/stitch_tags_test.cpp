// What `seamline stitch` carries over from a camera's file. FFmpeg and ExifTool write and judge it.
#include <fstream>
#include <random>
#include <ranges>
#include <sstream>

#include "tests/elements/one_camera.h"
#include "tests/tools/shoot.h"
#include "tools/tags/exif.h"

namespace seamline::test {
namespace {

Obstacle needs_tag_judges() {
  return needs(
      {OneCamera::obstacle(), needs_program("exiftool"), needs_element("avenc_prores_ks")});
}

/// Each value, or "-", and a bar after it. Numbers are plain.
std::string exif_tags(const fs::path& file, const Words& names) {
  Words command{"exiftool", "-n", "-s3", "-f", file};
  for (const std::string& name : names) command.push_back('-' + name);
  std::string values = judged(command);
  std::ranges::replace(values, '\n', '|');
  return values;
}

std::string ffmpeg_tags(const fs::path& file) {
  return judged(
      {"ffprobe", "-v", "error", "-show_entries", "format_tags:stream_tags", "-of", "flat", file});
}

fs::path tagged_film(const OneCamera& camera, const std::string& name, const Words& options) {
  return camera.film(name, "fps=30000/1001,format=yuv420p",
                     Words{"-metadata", "creation_time=2024-05-06T07:08:09Z", "-metadata",
                           "make=Acme", "-metadata", "model=Héro <9>", "-metadata",
                           "location=-33.8568+151.2153+012.500/", "-timecode", "01:00:59;28"} +
                         options);
}

PLAIN_TEST(stitch_tags, a_video_keeps_its_date_camera_and_timecode, needs_tag_judges()) {
  const OneCamera camera;
  for (const auto& [input, options] :
       {std::pair("in.mov", Words{}), std::pair("in.mkv", Words{}),
        std::pair("in.mp4", Words{"-movflags", "use_metadata_tags"})}) {
    const fs::path source = tagged_film(camera, input, options);
    camera.stitch(source, "out.mov",
                  {"--encoder", "prores", "--fps", "30000/1001", "--also", "-o",
                   camera.folder / "out.mp4", "--fps", "30000/1001"});
    for (const char* output : {"out.mov", "out.mp4"}) {
      const std::string tags = ffmpeg_tags(camera.folder / output);
      for (const char* tag : {"creation_time=\"2024-05-06T07:08:09", "make=\"Acme\"",
                              "model=\"Héro <9>\"", "timecode=\"01:00:59;28\""})
        assert_contains(tags, tag);
      fail_unless(tags.find("location") == std::string::npos, "%s", tags.c_str());
    }
  }
  assert_text(exif_tags(camera.folder / "out.mov", {"CreateDate", "Make", "Model", "GPSPosition"}),
              "2024:05:06 07:08:09|Acme|Héro <9>|-|");
  camera.stitch(camera.folder / "in.mov", "out.mkv");
  assert_contains(ffmpeg_tags(camera.folder / "out.mkv"), "2024-05-06T07:08:09");
}

PLAIN_TEST(stitch_tags, they_are_those_of_each_frame, needs_tag_judges()) {
  const OneCamera camera;
  const fs::path source = tagged_film(camera, "in.mov", {});
  camera.stitch(source, "late.mov",
                {"--start", "0.1", "--keep-location", "--also", "-o", camera.folder / "f%d.tif",
                 "--bits", "16"});
  // Drop-frame timecode has no frames 0 and 1 in this minute.
  assert_contains(ffmpeg_tags(camera.folder / "late.mov"), "timecode=\"01:01:00;03\"");
  assert_text(exif_tags(camera.folder / "late.mov", {"GPSCoordinates"}), "-33.8568 151.2153 12.5|");
  assert_text(
      exif_tags(camera.folder / "f2.tif", {"DateTimeOriginal", "Make", "StartTimecodeTimeValue",
                                           "BitsPerSample", "GPSPosition", "GPSAltitude"}),
      "2024:05:06 07:08:09|Acme|01:01:00;04|16 16 16 16|-33.8568 151.2153|12.5|");

  // In an MP4 file, FFmpeg writes the place in 3GPP's way.
  camera.stitch(tagged_film(camera, "in.mp4", {}), "out.mp4", {"--keep-location"});
  assert_contains(ffmpeg_tags(camera.folder / "out.mp4"), "location=\"-33.856");
}

PLAIN_TEST(stitch_tags, a_still_keeps_its_exif_and_its_place_on_request, needs_tag_judges()) {
  const OneCamera camera;
  const Words names{"Make", "Artist",    "DateTimeOriginal", "ExposureTime",
                    "ISO",  "LensModel", "Orientation",      "GPSPosition"};
  const std::string kept = "Acme|Zoë|2021:02:03 04:05:06|0.004|200|Fish 8|-|";
  for (const auto& [input, order, output] :
       {std::array{"in.jpg", "MM", "out.tif"}, std::array{"in.tif", "II", "out.png"},
        std::array{"in.png", "MM", "out.jpg"}}) {
    const fs::path source = camera.film(input, "format=rgb24", {"-frames", "1", "-update", "1"});
    judged({"exiftool", "-q", "-n", "-overwrite_original", "-ExifByteOrder=" + std::string(order),
            "-EXIF:Make=Acme", "-EXIF:Artist=Zoë", "-EXIF:DateTimeOriginal=2021:02:03 04:05:06",
            "-EXIF:ExposureTime=0.004", "-EXIF:ISO=200", "-EXIF:LensModel=Fish 8",
            "-EXIF:ExifImageWidth=320", "-EXIF:Orientation=3", "-GPSVersionID=2 3 0 0",
            "-GPSLatitude=48.5", "-GPSLatitudeRef=N", "-GPSLongitude=2.25", "-GPSLongitudeRef=W",
            source});
    camera.stitch(source, output, {"--size", "160"});
    assert_text(exif_tags(camera.folder / output, names), kept + "-|");
    assert_text(exif_tags(camera.folder / output, {"Validate"}), "0 0 0|");
    camera.stitch(source, output, {"--size", "160", "--keep-location"});
    assert_text(exif_tags(camera.folder / output, names), kept + "48.5 -2.25|");
    assert_text(OneCamera::probe(camera.folder / output, "width"), "160");
  }
}

/// The tags whose values hold the word "Personal", in any part of the file.
std::string personal_tags(const fs::path& file) {
  std::istringstream all(judged({"exiftool", "-a", "-u", "-ee", "-G1", "-s", file}));
  std::string found;
  for (std::string line; std::getline(all, line);) {
    if (line.find("Personal") != std::string::npos) found += line + '\n';
  }
  return found;
}

PLAIN_TEST(stitch_tags, no_output_has_a_serial_number_or_an_owner, needs_tag_judges()) {
  const OneCamera camera;
  const fs::path still = camera.film("in.jpg", "format=rgb24", {"-frames", "1", "-update", "1"});
  // 0xFDE8 and 0xFDE9 are Adobe Camera Raw's fields for the owner and the serial number.
  const Words identity{"-ExifIFD:ID-0xa430:OwnerName=Personal owner",
                       "-ExifIFD:ID-0xa431:SerialNumber=Personal body",
                       "-ExifIFD:LensSerialNumber=Personal lens",
                       "-ExifIFD:ID-0xfde8:OwnerName=Personal owner",
                       "-ExifIFD:ID-0xfde9:SerialNumber=Personal body",
                       "-ExifIFD:ImageUniqueID=Personal image",
                       "-IFD0:CameraSerialNumber=Personal body",
                       "-IFD0:HostComputer=Personal computer",
                       "-XMP-aux:SerialNumber=Personal body",
                       "-XMP-exifEX:OwnerName=Personal owner"};
  judged(Words{"exiftool", "-q", "-overwrite_original", "-EXIF:Artist=Zoë", "-EXIF:Copyright=CC BY",
               still} +
         identity);
  fail_unless_equals_int(std::ranges::count(personal_tags(still), '\n'), std::ssize(identity));
  const Words tags{"-metadata",     "camera_serial_number=Personal body",
                   "-metadata",     "owner=Personal owner",
                   "-metadata:s:v", "title=Personal track"};
  const fs::path movie =
      tagged_film(camera, "in.mp4", tags + Words{"-movflags", "use_metadata_tags"});
  judged({"exiftool", "-q", "-overwrite_original", "-UserData:SerialNumber=Personal body",
          "-XMP-aux:OwnerName=Personal owner", movie});

  for (const fs::path& source : {still, movie, tagged_film(camera, "in.mkv", tags)}) {
    assert_contains(personal_tags(source), "Personal body");
    const Words outputs{"out.jpg", "out.png", "out.tif", "out.mp4", "out.mov", "out.mkv"};
    Words options{"--keep-location", "--duration", "0.2"};
    for (const std::string& name : outputs | std::views::drop(1))
      options = options + Words{"--also", "-o", camera.folder / name};
    camera.stitch(source, outputs[0], options);
    for (const std::string& name : outputs) {
      assert_text(personal_tags(camera.folder / name), "");
      fail_unless(read_file(camera.folder / name).find("Personal") == std::string::npos);
    }
    if (source == still)
      assert_text(exif_tags(camera.folder / "out.jpg", {"Artist", "Copyright"}), "Zoë|CC BY|");
  }
}

PLAIN_TEST(stitch_tags, a_gopro_names_itself, needs_data()) {
  const tags::Capture capture =
      tags::read_capture(data_path("cameras/gopro-max-heromode.mp4"), false);
  assert_text(capture.make + '|' + capture.model, "GoPro|GoPro Max");
  assert_text(capture.frame_date().value_or(tags::Date{}).text("%F %T"), "2019-11-18 15:45:32");
  const GstVideoTimeCode code = capture.frame_timecode(30000, 1001).value_or(GstVideoTimeCode{});
  assert_text(gst::take_string(gst_video_time_code_to_string(&code)), "15:44:35:10");
  fail_unless(!capture.place);
}

PLAIN_TEST(stitch_tags, a_part_of_the_sphere_says_which, needs_tag_judges(),
           needs_element("vp9enc")) {
  Shoot shoot;
  const Words area{"FullPanoWidthPixels",         "FullPanoHeightPixels",
                   "CroppedAreaLeftPixels",       "CroppedAreaTopPixels",
                   "CroppedAreaImageWidthPixels", "CroppedAreaImageHeightPixels"};
  const auto crop_to = [&](const std::string& box) {
    std::string rig = sphere_rig();
    shoot.folder.write("rig.json", rig.insert(rig.find("\"fov\""), "\"crop\": " + box + ", "));
  };
  crop_to("[24, 12, 144, 60]");
  for (const char* name : {"part.jpg", "part.png", "part.tif", "part.mp4"}) {
    shoot.stitch(name, {"--crop", "rig", "--size", "240"});
    assert_text(exif_tags(shoot.folder / name, area), "384|192|48|24|240|96|");
  }
  fail_unless(probed(shoot.folder / "part.mp4").find("Spherical") == std::string::npos);

  crop_to("[0, 12, 192, 60]");
  for (const char* name : {"ring.mp4", "ring.mkv", "ring.webm"}) {
    shoot.stitch(name, {"--crop", "rig"});
    // FFmpeg rounds the top up, from a hair over 12.
    assert_contains(
        probed(shoot.folder / name),
        "projection=tiled "
        "equirectangular\nbound_left=0\nbound_top=13\nbound_right=0\nbound_bottom=35\n");
  }
  assert_text(exif_tags(shoot.folder / "ring.mp4", area), "192|96|0|12|192|48|");
}

PLAIN_TEST(stitch_tags, damaged_tags_are_passed_over, needs_tag_judges()) {
  OneCamera camera;
  const fs::path film = tagged_film(camera, "in.mov", {});
  camera.stitch(film, "in.jpg", {"--keep-location", "--size", "16"});
  std::mt19937 random(1);
  for (const fs::path& file : {film, tagged_film(camera, "in.mkv", {}), camera.folder / "in.jpg"}) {
    const std::string whole = read_file(file);
    int named = 0;
    for (int round = 0; round < 1000; ++round) {
      std::string bytes = whole;
      for (int i = 0; i < 8; ++i) bytes[random() % bytes.size()] = static_cast<char>(random());
      const tags::Capture capture = tags::read_capture(camera.folder.write("damaged", bytes), true);
      named += capture.make == "Acme" ? 1 : 0;
      fail_unless(g_utf8_validate(capture.model.c_str(), -1, nullptr));
      const auto code = capture.frame_timecode(30000, 1001);
      fail_unless(!code || gst_video_time_code_is_valid(&*code));
      std::string exif(tiff_header);
      append_tiff_tags(exif, tags::exif_of(capture));
    }
    fail_unless(named > 500 && named < 1000, "%s: %d", file.c_str(), named);
  }
}

}  // namespace
}  // namespace seamline::test
