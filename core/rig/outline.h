#pragma once

#include <span>
#include <vector>

#include "kernels/geometry/outline.h"
#include "seamline/rig.h"

namespace seamline {

using kernels::Bounds;

/// Owns a camera's kernels::Outline, and its include masks.
class Outline {
 public:
  explicit Outline(const Camera& camera);

  [[nodiscard]] Bounds bounds() const {
    return {to_double(crop_.bounds.least), to_double(crop_.bounds.most)};
  }
  [[nodiscard]] bool shows(const kernels::Double2& pixel) const {
    return view(excluded_.data(), edges_.data()).shows(to_float(pixel));
  }

  [[nodiscard]] bool has_include_masks() const { return !included_.empty(); }
  [[nodiscard]] bool includes(const kernels::Double2& pixel) const;

  [[nodiscard]] std::span<const kernels::Polygon> excluded() const { return excluded_; }
  [[nodiscard]] std::span<const kernels::Edge> edges() const { return edges_; }
  /// Over those two, or copies of them.
  [[nodiscard]] kernels::Outline view(const kernels::Polygon* excluded,
                                      const kernels::Edge* edges) const {
    kernels::Outline outline = crop_;
    outline.excluded = excluded;
    outline.excluded_count = static_cast<int>(excluded_.size());
    outline.edges = edges;
    return outline;
  }

 private:
  kernels::Outline crop_{};  ///< Without masks.
  std::vector<kernels::Polygon> excluded_;
  std::vector<kernels::Polygon> included_;
  std::vector<kernels::Edge> edges_;
};

}  // namespace seamline
