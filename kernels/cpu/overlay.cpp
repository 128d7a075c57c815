#include "kernels/operations/overlay.h"

namespace seamline::kernels {

void run(const OverlayJob& job, Cpu /*target*/) {
  for (int y = 0; y < job.picture.height; y += 2) {
    for (int x = 0; x < job.picture.width; x += 2) job.cover_block(x, y);
  }
}

}  // namespace seamline::kernels
