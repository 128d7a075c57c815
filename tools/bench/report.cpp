#include "tools/bench/report.h"

#include <iomanip>
#include <nlohmann/json.hpp>

namespace seamline::bench {
namespace {

const char* name_of(Backend backend) { return backend == Backend::cuda ? "cuda" : "cpu"; }

}  // namespace

void print_row(std::ostream& out, const Outcome& outcome) {
  const Result& result = outcome.result;
  out << std::left << std::setw(24) << outcome.workload->name << std::setw(5)
      << name_of(outcome.workload->backend) << std::right << std::fixed;
  if (!outcome.error.empty()) {
    out << "FAILED: " << outcome.error << '\n' << std::flush;
    return;
  }
  out << std::setprecision(4) << std::setw(10) << result.milliseconds << " ms  "
      << outcome.workload->description << '\n';
  const std::string indent(29, ' ');
  for (const Peer& peer : result.peers) {
    out << indent << std::setprecision(4) << std::setw(10) << peer.milliseconds << " ms  "
        << peer.name << (peer.same_run ? "" : ", recorded on an H100") << ": our rate is "
        << std::setprecision(2) << peer.milliseconds / result.milliseconds << " x\n";
  }
  for (const Figure& figure : result.figures) {
    out << indent << std::setprecision(figure.unit == "ms" ? 4 : 2) << std::setw(10) << figure.value
        << ' ' << std::left << std::setw(3) << figure.unit << std::right << ' ' << figure.name
        << '\n';
  }
  for (const std::string& note : result.notes) out << indent << note << '\n';
  out << std::flush;
}

void print_json(std::ostream& out, const std::string& hardware,
                const std::vector<Outcome>& outcomes) {
  using Json = nlohmann::ordered_json;
  Json rows = Json::array();
  for (const auto& [workload, result, error] : outcomes) {
    Json row = {{"name", workload->name},
                {"backend", name_of(workload->backend)},
                {"description", workload->description},
                {"checked", error.empty()}};
    if (error.empty()) {
      row["ms"] = result.milliseconds;
      row["peers"] = Json::array();
      for (const Peer& peer : result.peers) {
        row["peers"].push_back(
            {{"name", peer.name}, {"ms", peer.milliseconds}, {"same_run", peer.same_run}});
      }
      row["figures"] = Json::array();
      for (const Figure& figure : result.figures) {
        row["figures"].push_back(
            {{"name", figure.name}, {"value", figure.value}, {"unit", figure.unit}});
      }
      row["notes"] = result.notes;
    } else {
      row["error"] = error;
    }
    rows.push_back(row);
  }
  out << Json{{"hardware", hardware}, {"workloads", rows}}.dump(2) << '\n';
}

}  // namespace seamline::bench
