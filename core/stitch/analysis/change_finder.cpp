#include "core/stitch/analysis/change_finder.h"

#include <climits>

namespace seamline {
namespace {

/// Every row is searched at least this often, for changes that are too faint to count.
constexpr double turn_seconds = 1;

}  // namespace

ChangeFinder::ChangeFinder(const StripAtlas& atlas, Stream stream)
    : sections_(atlas.layout.seam_height >> kernels::DueRows::section_level) {
  constexpr int cells_across = kernels::PickSections::cells_across;
  const int columns = atlas.layout.width >> kernels::DueRows::section_level;
  cells_ = {columns * cells_across, sections_ * cells_across, sizeof(float), stream.backend()};
  squares_ = {columns, sections_, sizeof(float), stream.backend()};
  const std::vector<int> never(sections_);
  searched_ = {never, stream};
  for (Result& result : results_.both()) result.rounds = {never, stream};
}

void ChangeFinder::analyse(const kernels::StripPictures& pictures, AnalysedFrame& frame,
                           Stream stream) {
  const double elapsed = frame.seconds - results_.seconds().value_or(-HUGE_VAL);
  const bool picks = !frame.converging && elapsed >= 0 && elapsed < turn_seconds;
  // A mark from so long ago only costs a search.
  round_ = round_ % INT_MAX + 1;
  Result& result = results_.next(frame.seconds);
  frame.searched =
      picks ? kernels::DueRows{searched_.data(), sections_, round_} : kernels::DueRows{};
  frame.changed = result.rows =
      picks ? kernels::DueRows{result.rounds.data(), sections_, round_} : kernels::DueRows{};

  if (!picks) first_seconds_ = frame.seconds;
  const auto section_at = [&](double seconds) {
    const double turns = (seconds - first_seconds_) / turn_seconds;
    return static_cast<int>((turns - std::floor(turns)) * sections_);
  };
  const int first = picks ? section_at(frame.seconds - elapsed) : 0;
  const int count = picks ? (section_at(frame.seconds) - first + sections_) % sections_ : sections_;
  const kernels::PlaneView cells = view_of(cells_.view());
  const kernels::PlaneView squares = view_of(squares_.view());
  launch_over(cells, kernels::SampleDisagreement{pictures, cells}, stream);
  launch_over(squares,
              kernels::PickSections{
                  pictures.atlas, cells, squares, first, count, {frame.searched, frame.changed}},
              stream);
}

kernels::DueRows ChangeFinder::changed_rows() const {
  return results_.in_force() != nullptr ? results_.in_force()->rows : kernels::DueRows{};
}

}  // namespace seamline
