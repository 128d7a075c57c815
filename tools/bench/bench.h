#pragma once

#include <string>
#include <vector>

namespace seamline::bench {

struct Options {
  std::vector<std::string> names;  ///< Prefixes of workload names; none is all.
  std::string backend;             ///< "cuda", "cpu", or empty for every one that can run.
  bool no_avx512 = false;
  bool json = false;
  bool list = false;
};

/// Runs `seamline bench`, and returns its exit status: not 0 if any result was wrong.
int run(const Options& options);

}  // namespace seamline::bench
