// The first step of tiler.h: a tile's patches, from a few probes.
#pragma once

#include "kernels/warp/tiler.h"

namespace seamline::kernels {

/// The directions of nine points that a surface passes through, row by row, and then of the four
/// where it errs the most.
class Probes {
 public:
  static constexpr int count = 13;

  /// Call for each probe, and then close().
  template <class AnyRays>
  SEAMLINE_HOST_DEVICE void aim(int probe, const AnyRays& rays, TileCorner tile) {
    const auto [s, t] = place_of(probe);
    const Float2 pixel{tile.left - 0.5F + (s + 1) * tile_width / 2,
                       tile.top - 0.5F + (t + 1) * tile_height / 2};
    directions_[probe] = rays.direction_of(tile, pixel).value_or(Float3{});
  }

  SEAMLINE_HOST_DEVICE void close(float stretch) {
    stretch_ = stretch;
    complete_ = true;
    float least_cosine = 1;
    for (const Float3& direction : directions_) {
      complete_ = complete_ && dot(direction, direction) > 0;
      least_cosine = lesser(least_cosine, dot(direction, directions_[4]));
    }
    // The probes of a tile that is much of the sphere say little of what lies between them.
    constexpr float rounding = 2e-3F;  // Of small angles, found from their cosines.
    radius_ = least_cosine > 0.8F ? 1.2F * std::acos(least_cosine) + rounding : pi_v<float>;
  }

  /// Holds all of the tile.
  [[nodiscard]] SEAMLINE_HOST_DEVICE BasicCone<float> cone() const {
    return {directions_[4], radius_};
  }

  /// False if no surface will do. `source_bounds` holds the camera's pixels that the tile may show.
  /// `scale` is set, surface or not, unless the tile breaks off in the camera.
  SEAMLINE_HOST_DEVICE bool fit(const TiledCamera& camera, float tolerance, Biquadratic& surface,
                                FloatBounds& source_bounds, std::uint8_t& scale) const {
    if (!complete_) return false;
    std::array<Float2, count> pixels;
    for (int i = 0; i < count; ++i) {
      const auto pixel = camera.geometry.pixel_of(directions_[i]);
      if (!pixel) return false;
      pixels[i] = *pixel;
    }
    surface = surface_through(camera.geometry, pixels);

    float square = 0;
    for (int i = node_count; i < count; ++i) {
      const auto [s, t] = place_of(i);
      const Float2 miss = camera.geometry.pixel_at(surface.column(s).at(t)) - pixels[i];
      square = greater(square, miss.x * miss.x + miss.y * miss.y);
    }
    const float error = std::sqrt(square);

    source_bounds = {pixels[0], pixels[0]};
    for (const Float2& pixel : pixels) source_bounds.include(pixel);
    const float size = greater(source_bounds.most.x - source_bounds.least.x,
                               source_bounds.most.y - source_bounds.least.y);
    const bool is_unbroken = error < size / 16;
    if (is_unbroken) {
      scale = scale_code(pixel_scale((pixels[5] - pixels[3]) * (stretch_ / tile_width),
                                     (pixels[7] - pixels[1]) * (1.0F / tile_height)));
    }
    // Between probes a parabola bulges by a quarter of its square term at most.
    Float2 squares{};
    for (int i = 0; i < 3; ++i) {
      for (const Float2& term : {surface.terms[i].terms[2], surface.terms[2].terms[i]})
        squares = squares + Float2{std::abs(term.x), std::abs(term.y)};
    }
    const auto& [width, height] = camera.geometry.size;
    const float bulge =
        greater(squares.x * width, squares.y * height) / 4 + 4 * error + camera.rounding;
    source_bounds = {source_bounds.least - Float2{bulge, bulge},
                     source_bounds.most + Float2{bulge, bulge}};
    // Far outside the picture a poor fit does no harm.
    return error <= greater(tolerance, camera.rounding) ||
           (is_unbroken && !camera.outline.bounds.touches(source_bounds));
  }

 private:
  static constexpr int node_count = 9;

  /// As (s, t).
  SEAMLINE_HOST_DEVICE static Float2 place_of(int probe) {
    constexpr float worst = 0.577F;
    const int row = probe / 3;
    if (probe < node_count) return {probe % 3 - 1.0F, row - 1.0F};
    const int corner = probe - node_count;
    return {corner % 2 == 0 ? -worst : worst, corner < 2 ? -worst : worst};
  }

  /// The terms of the parabola through these values at -1, 0 and 1.
  SEAMLINE_HOST_DEVICE static std::array<Float2, 3> parabola(const Float2& before,
                                                             const Float2& middle,
                                                             const Float2& after) {
    return {middle, (after - before) * 0.5F, (after + before) * 0.5F - middle};
  }

  SEAMLINE_HOST_DEVICE static Biquadratic surface_through(const BasicCameraGeometry<float>& camera,
                                                          const std::array<Float2, count>& pixels) {
    const Float2 scale{1 / camera.size.x, 1 / camera.size.y};
    const auto position = [&](int i) {
      return Float2{(pixels[i].x + 0.5F) * scale.x, (pixels[i].y + 0.5F) * scale.y};
    };
    std::array<std::array<Float2, 3>, 3> rows;
    for (int t = 0; t < 3; ++t) {
      rows[t] = parabola(position(3 * t), position(3 * t + 1), position(3 * t + 2));
    }
    Biquadratic surface;
    for (int s = 0; s < 3; ++s) {
      const auto terms = parabola(rows[0][s], rows[1][s], rows[2][s]);
      for (int t = 0; t < 3; ++t) surface.terms[t].terms[s] = terms[t];
    }
    return surface;
  }

  std::array<Float3, count> directions_;  ///< 0 where there is none.
  bool complete_;                         ///< Every probe has a direction.
  float radius_;
  float stretch_;
};

/// What a team shares while it surveys a batch of tiles, a few cameras at a time.
struct SurveySheet {
  static constexpr int tiles = 32;
  static constexpr int cameras = 4;

  struct Finding {
    Outline::Cover cover;
    std::uint8_t scale;
    bool fitted;  ///< The rest is good.
    Biquadratic surface;
    std::array<std::uint16_t, 4> source_bounds;
  };

  std::array<Probes, tiles> probes;
  std::array<std::uint32_t, tiles> candidates;  ///< As the subject gives them.
  std::array<int, tiles> last;                  ///< Each tile's last patch so far.
  std::array<std::array<Finding, tiles>, cameras> findings;

  SEAMLINE_HOST_DEVICE void look_for(const TileJob& job, int place, int index) {
    Finding& found = findings[index % cameras][place];
    const TiledCamera& camera = job.cameras[index];
    found.cover = Outline::Cover::none;
    if ((candidates[place] >> index & 1) == 0 || !probes[place].cone().touches(camera.cone)) return;
    FloatBounds source_bounds{};
    found.scale = 0;
    found.fitted =
        probes[place].fit(camera, job.tolerance, found.surface, source_bounds, found.scale);
    found.cover = found.fitted ? camera.outline.cover_of(source_bounds) : Outline::Cover::part;
    found.source_bounds = source_bounds_of({camera.geometry.position_of(source_bounds.least),
                                            camera.geometry.position_of(source_bounds.most)});
  }

  /// Where an array is full, it only counts what it would have added.
  SEAMLINE_HOST_DEVICE void add_patch(const TileJob& job, int tile, int camera) {
    const Finding& found = findings[camera % cameras][tile % tiles];
    if (found.cover == Outline::Cover::none) return;
    Patch patch{.camera = camera, .scale = found.scale};
    if (found.fitted) patch.surface = found.surface, patch.source_bounds = found.source_bounds;

    int& previous = last[tile % tiles];
    const int firsts = job.columns * job.rows;
    const int index = previous == Patch::none ? tile : firsts + take_place(job.used->later_patches);
    const bool has_room = index - firsts < job.room.later_patches;
    if (found.cover == Outline::Cover::part) {
      patch.coverage = take_place(job.used->traces);
      if (patch.coverage >= job.room.traces) return;
      job.traces[patch.coverage] = {has_room ? index : Patch::none, tile, found.fitted};
    }
    if (!has_room) return;
    if (previous != Patch::none) job.patches[previous].next = index;
    job.patches[previous = index] = patch;
  }
};

SEAMLINE_HOST_DEVICE int survey_batches(const TileJob& job) {
  return divide_up(job.columns * job.rows, SurveySheet::tiles);
}

template <class AnyRays, class Team>
SEAMLINE_HOST_DEVICE void survey_batch(const TileJob& job, const AnyRays& rays, int batch,
                                       const Team& team, SurveySheet& sheet) {
  const int first = batch * SurveySheet::tiles;
  const int count = lesser(job.columns * job.rows - first, SurveySheet::tiles);
  team.each(count * Probes::count, [&](int i) {
    sheet.probes[i % count].aim(i / count, rays, job.corner_of(first + i % count));
  });
  team.each(count, [&](int i) {
    sheet.probes[i].close(rays.stretch_of(job.corner_of(first + i)));
    sheet.candidates[i] = rays.cameras_in(job.corner_of(first + i));
    sheet.last[i] = Patch::none;
    job.patches[first + i] = {};
  });
  for (int done = 0; done < job.camera_count; done += SurveySheet::cameras) {
    const int cameras = lesser(job.camera_count - done, SurveySheet::cameras);
    team.each(count * cameras, [&](int i) { sheet.look_for(job, i % count, done + i / count); });
    team.each(count, [&](int i) {
      for (int camera = done; camera < done + cameras; ++camera) {
        sheet.add_patch(job, first + i, camera);
      }
    });
  }
}

}  // namespace seamline::kernels
