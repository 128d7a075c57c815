#include "core/image/widen.h"

#include "core/runtime/backend.h"
#include "kernels/stereo/stereo_steps.h"

namespace seamline {

void widen(const ConstPlane& source, const Plane& words, Stream stream) {
  const kernels::WidenStep step{view_of(source), source.element_size, view_of(words)};
  launch(kernels::StereoStepJob{words.width, words.height, step}, stream);
}

}  // namespace seamline
