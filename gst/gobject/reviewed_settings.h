// Settings that are checked one by one, as they are set.
#pragma once

#include <atomic>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "gst/gobject/properties.h"

namespace seamline::gst {

/// The properties write `wanted`, and the streaming thread reads only what has been accepted.
template <class Settings>
class ReviewedSettings {
 public:
  static bool has(GParamSpec* property) { return copier_of(property) != nullptr; }

  Locked<Settings>& wanted() { return wanted_; }
  [[nodiscard]] Settings accepted() const { return accepted_.get(); }
  /// It changes whenever the accepted ones may have.
  [[nodiscard]] std::uint64_t version() const { return version_; }

  /// Call from `notify`, which comes once all the properties of one call are set, so that they
  /// reach the same frame. If check(settings) throws for this property's value, the property goes
  /// back to its last good one. Returns the reason then, but only once for a run of bad values.
  template <class Check>
  std::optional<std::string> review(GParamSpec* property, Check check) {
    const std::scoped_lock lock(mutex_);
    const auto objection_to = [&](const Settings& settings) -> std::optional<std::string> {
      try {
        check(settings);
        return std::nullopt;
      } catch (const std::exception& error) {
        return error.what();
      }
    };
    const CopyMember<Settings>& copy = *copier_of(property);
    Settings candidate = wanted_.get();
    std::optional<std::string> objection = objection_to(candidate);
    if (objection) {
      const Settings all = std::exchange(candidate, accepted_.get());
      copy(candidate, all);
      objection = objection_to(candidate);
    }
    const bool is_controlled = (property->flags & GST_PARAM_CONTROLLABLE) != 0;
    if (objection) {
      wanted_.update([&](Settings& wanted) { copy(wanted, accepted_.get()); });
      return is_controlled && !refused_.insert(property).second ? std::nullopt : objection;
    }
    refused_.erase(property);
    accepted_.set(std::move(candidate));
    ++version_;
    return std::nullopt;
  }

  /// Changes both, for a setting whose fault showed only later.
  template <class Change>
  void overrule(Change change) {
    const std::scoped_lock lock(mutex_);
    wanted_.update(change);
    accepted_.update(change);
    ++version_;
  }

  /// For the start of a run: `notify` may be frozen, or not have come yet.
  void accept_all() {
    const std::scoped_lock lock(mutex_);
    accepted_.set(wanted_.get());
    refused_.clear();
    ++version_;
  }

 private:
  static const CopyMember<Settings>* copier_of(GParamSpec* property) {
    return std::any_cast<CopyMember<Settings>>(&member_copier_of(property));
  }

  std::recursive_mutex mutex_;
  Locked<Settings> wanted_;
  Locked<Settings> accepted_;
  std::atomic<std::uint64_t> version_ = 1;
  std::set<GParamSpec*> refused_;
};

}  // namespace seamline::gst
