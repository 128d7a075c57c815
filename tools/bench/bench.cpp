#include "tools/bench/bench.h"

#include <hwy/targets.h>

#include <algorithm>
#include <iostream>
#include <stdexcept>

#include "core/runtime/backend.h"
#include "tools/bench/follow.h"
#include "tools/bench/operations.h"
#include "tools/bench/pipeline.h"
#include "tools/bench/report.h"
#include "tools/bench/serve.h"
#include "tools/bench/stereo.h"
#include "tools/bench/stitch.h"
#include "tools/bench/timing.h"
#include "tools/bench/workload.h"

namespace seamline::bench {
namespace {

std::vector<Workload> all_workloads() {
  std::vector<Workload> workloads;
  for (const auto group : {stitch_workloads, follow_workloads, stereo_workloads, cpu_flip_workloads,
                           pipeline_workloads, serve_workloads}) {
    std::ranges::move(group(), std::back_inserter(workloads));
  }
  if constexpr (have_cuda) {
    std::ranges::move(gpu_operation_workloads(), std::back_inserter(workloads));
  }
  return workloads;
}

std::vector<Workload> chosen_workloads(const Options& options) {
  std::vector<Workload> workloads = all_workloads();
  // These run only if they are named in full.
  for (Workload& workload : long_serve_workloads()) {
    if (options.list || std::ranges::count(options.names, workload.name) > 0)
      workloads.push_back(std::move(workload));
  }
  const auto is_named = [](const Workload& workload, const std::string& name) {
    return workload.name.starts_with(name);
  };
  for (const std::string& name : options.names) {
    if (std::ranges::none_of(workloads, [&](const auto& each) { return is_named(each, name); })) {
      throw std::invalid_argument("No workload is named '" + name + "'; --list names them");
    }
  }
  std::erase_if(workloads, [&](const Workload& workload) {
    const bool named =
        options.names.empty() || std::ranges::any_of(options.names, [&](const std::string& name) {
          return is_named(workload, name);
        });
    return !named || options.backend == (workload.backend == Backend::cuda ? "cpu" : "cuda");
  });
  return workloads;
}

Outcome measure(const Workload& workload) {
  try {
    const OwnedStream stream(workload.backend);
    return {&workload, workload.run(stream), {}};
  } catch (const std::exception& error) {
    return {&workload, {}, error.what()};
  }
}

}  // namespace

int run(const Options& options) {
  std::vector<Workload> workloads = chosen_workloads(options);
  if (options.list) {
    for (const Workload& workload : workloads) {
      std::cout << workload.name << (workload.backend == Backend::cuda ? " (cuda): " : " (cpu): ")
                << workload.description << '\n';
    }
    return 0;
  }
  if (const auto reason = why_unavailable(Backend::cuda); reason && options.backend != "cpu") {
    if (options.backend == "cuda") throw std::runtime_error("CUDA cannot run: " + *reason);
    std::cerr << "Leaving out the GPU workloads: " << *reason << ".\n";
    std::erase_if(workloads, [](const Workload& each) { return each.backend == Backend::cuda; });
  }

  if (options.no_avx512) hwy::DisableTargets(HWY_AVX2 - 1);  // Better targets have lower bits.
  const std::string hardware = describe_hardware() + (options.no_avx512 ? ", no AVX-512" : "");
  if (!options.json) std::cout << hardware << "\n\n";
  std::vector<Outcome> outcomes;
  for (const Workload& workload : workloads) {
    outcomes.push_back(measure(workload));
    if (!options.json) print_row(std::cout, outcomes.back());
  }
  if (options.json) print_json(std::cout, hardware, outcomes);
  return std::ranges::all_of(outcomes, [](const auto& each) { return each.error.empty(); }) ? 0 : 1;
}

}  // namespace seamline::bench
