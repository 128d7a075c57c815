#include "kernels/test_scene/render_scene.h"

#include "kernels/cpu/threads.h"

namespace seamline::kernels {

void run(const RenderSceneJob& job, Cpu /*target*/) {
  parallel_for(job.shot_count, 8, [&](int begin, int end) {
    for (const Shot& shot : std::span(job.shots + begin, job.shots + end)) {
      for (int y = 0; y < shot_side; y += 2) {
        for (int x = 0; x < shot_side; x += 2)
          job.draw_block(shot.left + x, shot.top + y, shot.spheres);
      }
    }
  });
}

}  // namespace seamline::kernels
