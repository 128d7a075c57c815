// scoreboard: draws team names, a score and a clock on frames, in the memory that they are in.
#include <algorithm>
#include <cmath>
#include <utility>

#include "core/operations/overlay.h"
#include "gst/base/transform.h"
#include "gst/caps/caps.h"
#include "gst/caps/colour_matching.h"
#include "gst/gobject/element_type.h"
#include "gst/gobject/errors.h"
#include "gst/gobject/properties.h"
#include "gst/memory/mapped_frames.h"
#include "gst/plugin.h"
#include "gst/scoreboard/board.h"

namespace seamline::gst {
namespace {

/// In reading order.
enum class BoardPosition { top_left, top, top_right, bottom_left, bottom, bottom_right };

GType position_type() {
  using enum BoardPosition;
  return enum_type<BoardPosition>("GstScoreboardPosition",
                                  {{top_left, "top-left", "In the top left corner"},
                                   {top, "top", "In the middle of the top"},
                                   {top_right, "top-right", "In the top right corner"},
                                   {bottom_left, "bottom-left", "In the bottom left corner"},
                                   {bottom, "bottom", "In the middle of the bottom"},
                                   {bottom_right, "bottom-right", "In the bottom right corner"}});
}

class Scoreboard {
 public:
  using Instance = AcceleratedTransform;
  using Class = AcceleratedTransformClass;

  static void class_init(Class* klass);

  explicit Scoreboard(Instance* instance) : element_(&instance->parent), base_(*instance) {
    gst_base_transform_set_in_place(element_, TRUE);
  }

 private:
  using Type = ElementType<Scoreboard>;
  static GstBaseTransformClass* parent() { return Type::parent<GstBaseTransformClass>(); }

  static constexpr double longest_clock = 1e6;
  /// Shares of the height of the largest 16:9 picture that fits in the frame. The margin is the
  /// safe area for graphics of EBU R 95.
  static constexpr double board_share = 0.052;
  static constexpr double margin_share = 0.05;
  static constexpr int least_height = 12;

  struct Settings {
    std::string home;
    std::string away;
    unsigned home_score = 0;
    unsigned away_score = 0;
    double clock = -1;
    bool clock_running = false;
    bool visible = true;
    BoardPosition position = BoardPosition::top_left;
    double scale = 1;
    /// The clock as the last frame left it. If it differs, it has been set since.
    std::optional<double> drawn_clock;
  };
  /// The streaming thread's.
  struct State {
    BoardPainter painter;
    Overlay overlay;
    std::optional<Board> board;  ///< That the overlay shows.
    int width = 0;
    GstClockTime running_time = GST_CLOCK_TIME_NONE;
  };

  /// The settings for this frame, with the clock moved on to it.
  Settings settings_at(const GstBuffer* frame, State& state) {
    const GstSegment& segment = element_->segment;
    GstClockTime now = GST_CLOCK_TIME_NONE;
    if (segment.format == GST_FORMAT_TIME && GST_BUFFER_PTS_IS_VALID(frame)) {
      now = gst_segment_to_running_time(&segment, GST_FORMAT_TIME, frame->pts);
      const GstClockTime time = gst_segment_to_stream_time(&segment, GST_FORMAT_TIME, frame->pts);
      if (GST_CLOCK_TIME_IS_VALID(time)) gst_object_sync_values(GST_OBJECT(element_), time);
    }
    const GstClockTime before = std::exchange(state.running_time, now);
    const double elapsed = GST_CLOCK_TIME_IS_VALID(now) && now > before ? 1e-9 * (now - before) : 0;
    settings_.update([&](Settings& settings) {
      if (settings.clock_running && settings.clock >= 0 && settings.drawn_clock == settings.clock)
        settings.clock = std::min(settings.clock + elapsed, longest_clock);
      settings.drawn_clock = settings.clock_running ? std::optional(settings.clock) : std::nullopt;
    });
    return settings_.get();
  }

  void draw(GstBuffer* buffer, State& state) {
    const Settings settings = settings_at(buffer, state);
    if (!settings.visible) return;
    const GstVideoInfo& info = base_.in_info;
    const double lines = std::min<double>(info.height, info.width * 9.0 / 16);
    const int margin = static_cast<int>(margin_share * lines);
    // The sum of many frames' steps may fall just short of a second.
    const int seconds = static_cast<int>(settings.clock + 1e-6);
    const Board board{
        settings.home,
        settings.away,
        settings.home_score,
        settings.away_score,
        settings.clock >= 0 ? std::optional(seconds) : std::nullopt,
        std::max(static_cast<int>(board_share * settings.scale * lines) / 2 * 2, least_height),
        info.width - 2 * margin};

    MappedFrames mapped(*base_.accelerator, buffer, !in_cuda_memory_);
    const Frame frame = mapped.edit_frame(buffer, info);
    if (state.board != board) {
      const OwnedFrame picture = state.painter.paint(board);
      state.overlay.set(picture.view(), encoding_of(info.colorimetry), mapped.stream());
      state.board = board;
      state.width = picture.view().format.width;
    }
    const int place = static_cast<int>(settings.position);
    state.overlay.draw(frame, margin + (board.most_width - state.width) * (place % 3) / 2,
                       place < 3 ? margin : info.height - margin - board.height, mapped.stream());
    mapped.finish();
  }

  GstBaseTransform* element_;
  Instance& base_;
  Locked<Settings> settings_;
  std::unique_ptr<State> state_;  ///< While it is started.
  bool in_cuda_memory_ = false;
};

void Scoreboard::class_init(Class* klass) {
  gst_element_class_set_static_metadata(
      GST_ELEMENT_CLASS(klass), "Scoreboard", "Filter/Editor/Video/Hardware",
      "Draws team names, a score and a clock, on the GPU or the CPU", authors);
  add_transform_pads(GST_ELEMENT_CLASS(klass), writable_caps().get());

  PropertyTable<Settings> table(G_OBJECT_CLASS(klass), [](GObject* object) -> Locked<Settings>& {
    return Type::of(object).settings_;
  });
  using enum Mutable;
  table.add({"home", "Home team", "The name on the left, as plain text"}, &Settings::home,
            while_playing);
  table.add({"away", "Away team", "The name on the right, as plain text"}, &Settings::away,
            while_playing);
  table.add({"home-score", "Home score", "The score on the left"}, &Settings::home_score, 0, 9999,
            by_controller);
  table.add({"away-score", "Away score", "The score on the right"}, &Settings::away_score, 0, 9999,
            by_controller);
  table.add({"clock", "Clock", "Seconds on the clock now; it is hidden while they are negative"},
            &Settings::clock, -longest_clock, longest_clock, by_controller);
  table.add({"clock-running", "Clock running", "Move the clock on with the frames' times"},
            &Settings::clock_running, by_controller);
  table.add({"visible", "Visible", "Draw it; a clock runs on while it is hidden"},
            &Settings::visible, by_controller);
  table.add({"position", "Position", "Where it is drawn"}, &Settings::position, position_type(),
            while_playing);
  table.add({"scale", "Scale", "Its size; at 1 it is 56 pixels high in 1080p"}, &Settings::scale,
            0.25, 4, while_playing);

  GstBaseTransformClass& transform = klass->parent;
  transform.start = [](GstBaseTransform* element) -> gboolean {
    return parent()->start(element) &&
           attempt(element, [&] { Type::of(element).state_ = std::make_unique<State>(); });
  };
  transform.stop = [](GstBaseTransform* element) {
    {
      const ContextGuard context = accelerated(element).accelerator->guard();
      Type::of(element).state_.reset();
    }
    return parent()->stop(element);
  };
  transform.transform_caps = [](GstBaseTransform* element, GstPadDirection /*from*/, GstCaps* caps,
                                GstCaps* filter) {
    auto same = producible(*accelerated(element).accelerator, caps);
    return filter != nullptr ? gst_caps_intersect_full(filter, same.get(), GST_CAPS_INTERSECT_FIRST)
                             : same.release();
  };
  transform.set_caps = [](GstBaseTransform* element, GstCaps* in, GstCaps* out) {
    Type::of(element).in_cuda_memory_ = is_cuda_memory(in);
    Type::of(element).state_->board.reset();
    return parent()->set_caps(element, in, out);
  };
  transform.transform_ip = [](GstBaseTransform* element, GstBuffer* frame) {
    Scoreboard& self = Type::of(element);
    return attempt(element, [&] { self.draw(frame, *self.state_); }) ? GST_FLOW_OK
                                                                     : flow_after_error;
  };
}

}  // namespace

GType scoreboard_get_type() {
  return ElementType<Scoreboard>::get(accelerated_transform_get_type(), "GstScoreboard");
}

}  // namespace seamline::gst
