#include "kernels/play/background.h"

#include "kernels/cpu/threads.h"

namespace seamline::kernels {
namespace {

template <class Step>
void run_over_scene(const Step& step, int width, int height) {
  parallel_for(height, 1 + 1024 / (width + 1), [&](int begin, int end) {
    for (int y = begin; y < end; ++y) {
      for (int x = 0; x < width; ++x) step(x, y);
    }
  });
}

}  // namespace

void run(const BackgroundJob& job, Cpu /*target*/) {
  const SceneGrid& grid = job.place.grid;
  run_over_scene(job.place, grid.columns, grid.rows);
  run_over_scene(SmoothSceneChange{grid}, grid.columns, grid.rows);
  run_over_scene(job.subtract, grid.columns * scene_tile_side / scene_run,
                 grid.rows * scene_tile_side);
}

}  // namespace seamline::kernels
