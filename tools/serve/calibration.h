// Calibrates from the frames that are on air. Nothing changes until the result is accepted.
#pragma once

#include <gio/gio.h>

#include <optional>

#include "tools/serve/studio.h"

namespace seamline::serve {

/// `seamline calibrate` runs as a program of its own, on a picture of each camera. So it needs no
/// second connection and no password, and its failure is its own.
class Calibration {
 public:
  /// `check` throws if the views cannot have a rig.
  Calibration(Studio& studio, const Show& show, SavedState& saved,
              std::function<void(const Rig&)> check);

  /// These throw a Refusal if it is not the time for them.
  void start(bool from_scratch);
  void accept();
  void revert();
  /// As a JPEG file.
  [[nodiscard]] const std::string& picture(const std::string& name) const;

  void discard();
  /// As the API gives it.
  [[nodiscard]] Json describe() const;

  struct Result {
    Rig rig;
    std::map<std::string, std::string> pictures;
  };

 private:
  void put_on_air(const Rig& rig, std::optional<Rig> previous);

  Studio& studio_;
  const Show& show_;
  SavedState& saved_;
  std::function<void(const Rig&)> check_;
  std::filesystem::path program_;
  std::string state_ = "idle";
  std::string message_;
  bool from_scratch_ = false;
  std::mutex turn_;  ///< A run waits for a cancelled one to leave their folder.
  std::shared_ptr<GCancellable> running_;  ///< Stands for the run whose news count.
  std::optional<Result> result_;
  std::optional<Rig> previous_;
};

}  // namespace seamline::serve
