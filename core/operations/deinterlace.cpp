#include "core/operations/deinterlace.h"

#include "core/runtime/backend.h"
#include "kernels/operations/deinterlace.h"

namespace seamline {

void deinterlace(const ConstPlane& previous, const ConstPlane& current, const ConstPlane& next,
                 const Plane& destination, bool top_first) {
  run(kernels::DeinterlaceJob{view_of(previous), view_of(current), view_of(next),
                              view_of(destination), top_first},
      kernels::Cpu{});
}

}  // namespace seamline
