#include "gst/scoreboard/board.h"

#include <pango/pangocairo.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <numbers>
#include <vector>

#include "core/runtime/arguments.h"

namespace seamline::gst {
namespace {

struct Ink {
  double red, green, blue, alpha;
};
constexpr Ink navy{0.05, 0.08, 0.15, 0.92};
constexpr Ink slate{0.16, 0.21, 0.31, 0.92};
constexpr Ink white{1, 1, 1, 1};

/// Shares of the board's height.
constexpr double text_size = 0.5;
constexpr double padding = 0.36;
constexpr double corner_radius = 0.14;
constexpr double longest_name = 7;

/// One field of the board, from left to right.
struct Cell {
  Owned<PangoLayout> text;
  int width;
  Ink ground;
  Ink ink;
};

/// Text of this form, such as a clock's, needs this room whatever its digits are.
std::string with_zeros(std::string text) {
  std::ranges::replace_if(text, [](char c) { return g_ascii_isdigit(c); }, '0');
  return text;
}

class Typesetter {
 public:
  Typesetter(PangoContext* context, int height) : context_(context), height_(height) {}

  [[nodiscard]] Cell name(const std::string& text, int most_width) const {
    auto layout = layout_of(take_string(g_utf8_make_valid(text.c_str(), -1)));
    pango_layout_set_ellipsize(layout.get(), PANGO_ELLIPSIZE_END);
    pango_layout_set_width(layout.get(), std::max(most_width - 2 * margin(), 1) * PANGO_SCALE);
    const int width = width_of(layout.get());
    return {std::move(layout), width, navy, white};
  }

  [[nodiscard]] Cell figures(const std::string& text, const Ink& ground, const Ink& ink) const {
    return {layout_of(text), width_of(layout_of(with_zeros(text)).get()), ground, ink};
  }

 private:
  [[nodiscard]] int margin() const { return static_cast<int>(std::lround(padding * height_)); }

  [[nodiscard]] int width_of(PangoLayout* layout) const {
    int width = 0;
    pango_layout_get_pixel_size(layout, &width, nullptr);
    return width + 2 * margin();
  }

  [[nodiscard]] Owned<PangoLayout> layout_of(const std::string& text) const {
    auto layout = adopt(pango_layout_new(context_));
    PangoFontDescription* font = pango_font_description_from_string("Sans Bold");
    pango_font_description_set_absolute_size(font, text_size * height_ * PANGO_SCALE);
    pango_layout_set_font_description(layout.get(), font);
    pango_font_description_free(font);
    pango_layout_set_single_paragraph_mode(layout.get(), TRUE);
    pango_layout_set_text(layout.get(), text.c_str(), -1);
    return layout;
  }

  PangoContext* context_;
  int height_;
};

std::vector<Cell> cells_of(const Board& board, PangoContext* context) {
  const Typesetter type(context, board.height);
  Cell score =
      type.figures(std::to_string(board.home_score) + " – " + std::to_string(board.away_score),
                   white, {navy.red, navy.green, navy.blue, 1});
  std::optional<Cell> clock;
  if (board.clock) {
    clock = type.figures(
        take_string(g_strdup_printf("%02d:%02d", *board.clock / 60, *board.clock % 60)), slate,
        white);
  }
  const int name_width = std::min((board.most_width - score.width - (clock ? clock->width : 0)) / 2,
                                  static_cast<int>(longest_name * board.height));
  std::vector<Cell> cells;
  if (!board.home.empty()) cells.push_back(type.name(board.home, name_width));
  cells.push_back(std::move(score));
  if (!board.away.empty()) cells.push_back(type.name(board.away, name_width));
  if (clock) cells.push_back(std::move(*clock));
  return cells;
}

void clip_corners(cairo_t* canvas, int width, int height) {
  const double radius = corner_radius * height;
  for (int corner = 0; corner < 4; ++corner) {
    cairo_arc(canvas, corner % 3 == 0 ? width - radius : radius,
              corner < 2 ? height - radius : radius, radius, corner * std::numbers::pi / 2,
              (corner + 1) * std::numbers::pi / 2);
  }
  cairo_clip(canvas);
}

/// From Cairo's pixels, which are multiplied by their alpha.
void straighten(const Plane& plane) {
  for (int y = 0; y < plane.height; ++y) {
    for (std::uint8_t* pixel = plane.row(y); pixel < plane.row(y) + plane.row_bytes(); pixel += 4) {
      const std::uint32_t argb = *reinterpret_cast<const std::uint32_t*>(pixel);
      const std::uint32_t alpha = argb >> 24;
      for (int c = 0; c < 3; ++c)
        pixel[c] = ((argb >> (16 - 8 * c) & 0xFF) * 255 + alpha / 2) / std::max(alpha, 1U);
      pixel[3] = alpha;
    }
  }
}

}  // namespace

BoardPainter::BoardPainter()
    : fonts_(pango_cairo_font_map_new()), context_(pango_font_map_create_context(fonts_.get())) {
  // A machine's settings for its screen, such as coloured fringes, are not for a film.
  cairo_font_options_t* options = cairo_font_options_create();
  cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
  cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_NONE);
  pango_cairo_context_set_font_options(context_.get(), options);
  cairo_font_options_destroy(options);
  const Owned<PangoLayout> digits(pango_layout_new(context_.get()));
  pango_layout_set_text(digits.get(), "0123456789", -1);
  if (pango_layout_get_unknown_glyphs_count(digits.get()) > 0)
    refuse("The scoreboard needs a font, and none is installed: install fonts-dejavu-core");
  paint({.height = 16});
}

OwnedFrame BoardPainter::paint(const Board& board) {
  const std::vector<Cell> cells = cells_of(board, context_.get());
  int width = 0;
  for (const Cell& cell : cells) width += cell.width;
  OwnedFrame picture(frame_format(PixelFormat::rgba, width, board.height), Backend::cpu);
  const Plane& plane = picture.view().planes[0];
  for (int y = 0; y < plane.height; ++y) std::fill_n(plane.row(y), plane.row_bytes(), 0);

  const std::shared_ptr<cairo_surface_t> surface(
      cairo_image_surface_create_for_data(plane.data, CAIRO_FORMAT_ARGB32, width, board.height,
                                          static_cast<int>(plane.stride)),
      cairo_surface_destroy);
  const std::shared_ptr<cairo_t> pen(cairo_create(surface.get()), cairo_destroy);
  cairo_t* canvas = pen.get();
  clip_corners(canvas, width, board.height);
  int left = 0;
  for (const auto& [text, cell_width, ground, ink] : cells) {
    cairo_set_source_rgba(canvas, ground.red, ground.green, ground.blue, ground.alpha);
    cairo_rectangle(canvas, left, 0, cell_width, board.height);
    cairo_fill(canvas);
    PangoRectangle line;
    pango_layout_get_pixel_extents(text.get(), nullptr, &line);
    // All scripts stand on one baseline, which centres the capitals.
    constexpr double capitals = 0.72 * text_size;
    const double baseline = std::round(board.height * (1 + capitals) / 2);
    cairo_move_to(canvas, left + (cell_width - line.width) / 2.0 - line.x,
                  baseline - pango_units_to_double(pango_layout_get_baseline(text.get())));
    cairo_set_source_rgba(canvas, ink.red, ink.green, ink.blue, ink.alpha);
    pango_cairo_show_layout(canvas, text.get());
    left += cell_width;
  }
  cairo_surface_flush(surface.get());
  straighten(plane);
  return picture;
}

}  // namespace seamline::gst
