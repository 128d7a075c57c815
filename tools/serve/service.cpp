#include "tools/serve/service.h"

#include "core/rig/field.h"
#include "core/runtime/arguments.h"
#include "gst/input/wiring.h"
#include "tools/output/containers.h"
#include "tools/serve/settings.h"

namespace seamline::serve {
namespace {

constexpr int panorama_width = 1280;
constexpr std::chrono::seconds health_window{3};
constexpr std::chrono::seconds overload_window{5};

/// Null if the show has no audio. Only AAC suits every file and protocol.
const output::SoundEncoder* sound_encoder_of(const Show& show) {
  if (!show.sound) return nullptr;
  const output::SoundEncoder* encoder = output::sound_encoder_for(output::container_of(".mp4"));
  if (encoder == nullptr || encoder->codec != "aac")
    refuse(
        "GStreamer has no AAC encoder. Install gstreamer1.0-libav, or give the show 'sound: "
        "false'");
  return encoder;
}

}  // namespace

Service::Service(const Show& show, SavedState& saved)
    : show_(show),
      saved_(saved),
      files_(show),
      studio_(show, saved),
      calibration_(studio_, show, saved,
                   [this](const Rig& rig) {
                     for (const LiveView& view : views_) view.check_with(rig);
                   }),
      window_(studio_.rig(), panorama_width),
      window_version_(studio_.rig_version()),
      panorama_preview_(studio_, [this] { return panorama_picture(); }) {
  for (const ShowView& view : show.views) views_.emplace_back(studio_, view, saved, show.sound);
  add_sound();
  for (LiveView& view : views_) {
    if (view.spec().records) outputs_.emplace_back(view, saved, files_, show.segment_seconds);
    for (std::size_t i = 0; i < view.spec().streams.size(); ++i)
      outputs_.emplace_back(view, saved, i);
  }
}

void Service::add_sound() {
  const output::SoundEncoder* encoder = sound_encoder_of(show_);
  if (encoder == nullptr) return;
  std::vector<gst::Owned<GstElement>> elements;
  const std::string description =
      std::string("capsfilter caps=audio/x-raw,rate=48000,channels=2 ! queue ! audioconvert ! ") +
      encoder->element + ' ' + encoder->properties + " ! aacparse";
  elements.emplace_back(GST_ELEMENT(
      gst_object_ref_sink(gst_parse_bin_from_description(description.c_str(), TRUE, nullptr))));
  const auto share_out = [this, delay = encoder->delay * GST_SECOND /
                                        output::sound_rate](GstSample* sample) {
    auto packet = output::Packet::of(sample);
    if (!packet) return;
    packet->time -= delay;
    for (LiveView& view : views_) view.encoded().ring().add(*packet);
  };
  const auto make_again = [this](const std::string& reason) {
    log_line("The audio's encoder has failed: " + reason);
    after(std::chrono::seconds(1), [this] { add_sound(); });
  };
  sound_.reset();
  sound_.emplace(studio_.sound_pad(), elements, "audio/mpeg,stream-format=raw",
                 Branch::Handlers{share_out, make_again});
}

void Service::start(std::function<void(const std::string&)> failed) {
  studio_.start(std::move(failed));
  every(std::chrono::milliseconds(100), [this] { tick(); });
}

bool Service::finish() {
  bool is_closed = true;
  for (ViewOutput& output : outputs_) {
    if (!output.finish() && output.is_recording()) is_closed = false;
  }
  return is_closed;
}

void Service::tick() {
  for (ViewOutput& output : outputs_) output.tick();
  for (LiveView& view : views_) view.tick();
  panorama_preview_.tick();
  studio_.scoreboard().tick();
  state_feed_.tick();
  state_feed_.clients() > 0 ? state_feed_.publish(text_of(state())) : state_feed_.clear();
}

LiveView& Service::view(const std::string& name) {
  for (LiveView& view : views_) {
    if (view.spec().name == name) return view;
  }
  throw Refusal(Status::not_found, "The show has no such view");
}

ViewOutput& Service::output(const std::string& id) {
  const auto found = std::ranges::find(outputs_, id, &ViewOutput::id);
  if (found == outputs_.end()) throw Refusal(Status::not_found, "The show has no such output");
  return *found;
}

bool Service::is_healthy() {
  return std::ranges::all_of(views_, [](LiveView& view) {
    const EncodedView::Counts counts = view.encoded().counts();
    return counts.frames > 0 && Clock::now() - counts.last_frame_at < health_window;
  });
}

std::size_t Service::preview_clients() {
  std::size_t clients = panorama_preview_.clients();
  for (LiveView& view : views_) clients += view.preview().clients();
  return clients;
}

Json Service::problems() {
  Json problems = studio_.warnings();
  if (const std::string problem = saved_.problem(); !problem.empty()) problems.push_back(problem);
  bool is_overloaded = false;
  for (LiveView& view : views_) {
    if (const std::string failure = view.encoded().failure(); !failure.empty())
      problems.push_back("The encoder of " + view.spec().name + " has failed: " + failure);
    const EncodedView::Counts counts = view.encoded().counts();
    is_overloaded = is_overloaded ||
                    (counts.dropped > 0 && Clock::now() - counts.last_drop_at < overload_window);
  }
  if (is_overloaded) problems.push_back("The computer is too busy, so frames are lost.");
  return problems;
}

Json Service::disk() const {
  std::filesystem::space_info fullest{.available = UINTMAX_MAX};
  for (const ShowView& view : show_.views) {
    const auto room = Files::room_in(view.folder);
    if (room.available < fullest.available) fullest = room;
  }
  double bit_rate = 0;
  for (const ViewOutput& output : outputs_) {
    if (output.is_recording() && Files::room_in(output.view().folder).capacity == fullest.capacity)
      bit_rate += output.bit_rate();
  }
  const double seconds = 8 * static_cast<double>(fullest.available) / std::max(bit_rate, 1.0);
  return {{"free-bytes", fullest.available},
          {"total-bytes", fullest.capacity},
          {"seconds-left", bit_rate > 0 ? Json(std::round(seconds)) : Json()}};
}

Json Service::state() {
  Json state{{"name", show_.name},
             {"run", run_},
             {"healthy", is_healthy()},
             {"backend", studio_.backend()},
             {"problems", problems()},
             {"cameras", Json::array()},
             {"panorama", panorama()},
             {"views", Json::array()},
             {"outputs", Json::array()},
             {"disk", disk()},
             {"score", studio_.scoreboard().get()},
             {"field", field()},
             {"calibration", calibration_.describe()}};
  for (int i = 0; i < studio_.cameras().count(); ++i)
    state["cameras"].push_back(studio_.cameras().describe(i));
  for (const LiveView& view : views_) state["views"].push_back(view.describe());
  for (const ViewOutput& output : outputs_) state["outputs"].push_back(output.describe());
  return state;
}

void Service::follow_rig() {
  if (std::exchange(window_version_, studio_.rig_version()) != studio_.rig_version())
    window_ = {studio_.rig(), panorama_width};
}

Json Service::panorama() {
  follow_rig();
  const double fov = window_.framing.look.fov;
  return {{"width", window_.drawn.width},
          {"height", window_.rows},
          {"left", -fov / 2},
          {"right", fov / 2},
          {"top", window_.pitch_at(window_.first_row)},
          {"bottom", window_.pitch_at(window_.first_row + window_.rows)},
          {"view", panorama_view_}};
}

void Service::change_panorama(const Json& changes) {
  expect_fields(changes, {"view"});
  const Json view = changes.value("view", Json(panorama_view_));
  if (view != "panorama" && view != "seams" && view != "coverage" && view != "difference")
    refuse("view must be one of panorama, seams, coverage, difference");
  panorama_view_ = view;
}

Preview::Picture Service::panorama_picture() {
  follow_rig();
  std::pair<int, int> fastest{0, 1};
  for (LiveView& view : views_) {
    const auto [frames, seconds] = view.encoded().counts().fps;
    if (frames > 0 && gst_util_fraction_compare(frames, seconds, fastest.first, fastest.second) > 0)
      fastest = {frames, seconds};
  }
  return {window_.drawn,
          window_.first_row,
          window_.rows,
          fastest,
          {{"projection", window_.framing.projection},
           {"fov", window_.framing.look.fov},
           {"view", panorama_view_}}};
}

Json Service::field() const {
  Json corners = Json::array();
  for (const Bearing& corner : studio_.rig().field) corners.push_back({corner.yaw, corner.pitch});
  return {{"corners", corners}};
}

void Service::set_field(const Json& field) {
  expect_fields(field, {"corners"});
  const Json corners = field.value("corners", Json());
  const auto is_pair = [](const Json& corner) { return corner.is_array() && corner.size() == 2; };
  if (!corners.is_array() || !std::all_of(corners.begin(), corners.end(), is_pair))
    refuse("corners must be a list like [[yaw, pitch], ...]");
  Rig rig = studio_.rig();
  rig.field.clear();
  for (const Json& corner : corners) {
    rig.field.push_back({std::remainder(as_number("A corner's yaw", corner[0], -720, 720), 360),
                         as_number("A corner's pitch", corner[1], -90, 90)});
  }
  studio_.set_rig(rig);
}

}  // namespace seamline::serve
