#include "tools/serve/files.h"

#include <sys/stat.h>
#include <unistd.h>

#include "core/runtime/arguments.h"
#include "gst/gobject/owned.h"
#include "tools/serve/refusal.h"

namespace seamline::serve {
namespace {

namespace fs = std::filesystem;

using LocalTime = std::unique_ptr<GDateTime, decltype(&g_date_time_unref)>;

void make_folder(const fs::path& folder) {
  if (g_mkdir_with_parents(folder.c_str(), 0777) != 0 || access(folder.c_str(), W_OK) != 0) {
    throw Error(Error::Kind::file, "The folder " + folder.string() + " cannot be written: " +
                                       std::generic_category().message(errno));
  }
}

}  // namespace

Files::Files(const Show& show) {
  for (const ShowView& view : show.views) {
    try {
      if (view.records) make_folder(view.folder);
      folders_.insert(fs::weakly_canonical(fs::absolute(view.folder)));
    } catch (const std::exception& error) {
      refuse(view.place + ": " + error.what());
    }
  }
}

std::shared_ptr<fs::path> Files::claim(const ShowView& view, FileKind kind) {
  make_folder(view.folder);
  const LocalTime now(g_date_time_new_now_local(), g_date_time_unref);
  const std::string stem = view.name +
                           gst::take_string(g_date_time_format(now.get(), "-%Y%m%d-%H%M%S")) +
                           (kind == FileKind::clip ? "-mark" : "");
  const char* extension = kind == FileKind::snapshot ? ".jpg" : ".mp4";
  const std::scoped_lock lock(mutex_);
  std::string name = stem + extension;
  std::error_code unknown;
  // An underscore sorts after the dot, so a shell lists the files in order.
  for (int number = 2;
       growing_.contains(name) || exists(symlink_status(view.folder / name, unknown)); ++number)
    name = stem + '_' + std::to_string(number) + extension;
  growing_.insert(name);
  return {new fs::path(view.folder / name), [this](fs::path* file) {
            const std::unique_ptr<fs::path> owner(file);
            const std::scoped_lock held(mutex_);
            growing_.erase(file->filename());
          }};
}

Json Files::entry_for(const fs::path& file) const {
  static GRegex* const pattern =
      g_regex_new(R"(^([^./]+)-(\d{8})-(\d{6})(-mark)?(?:[-_]\d+)?\.(mp4|jpg)\z)",
                  GRegexCompileFlags(), GRegexMatchFlags(), nullptr);
  const std::string name = file.filename();
  struct stat status{};
  if (!g_utf8_validate_len(name.data(), name.size(), nullptr) ||
      lstat(file.c_str(), &status) != 0 || !S_ISREG(status.st_mode))
    return nullptr;
  GMatchInfo* match = nullptr;
  const bool matches = g_regex_match(pattern, name.c_str(), GRegexMatchFlags(), &match);
  const std::unique_ptr<GMatchInfo, decltype(&g_match_info_free)> owner(match, g_match_info_free);
  if (!matches) return nullptr;
  const auto part = [&](int number) { return gst::take_string(g_match_info_fetch(match, number)); };
  GTimeZone* zone = g_time_zone_new_local();
  const LocalTime time(g_date_time_new_from_iso8601((part(2) + 'T' + part(3)).c_str(), zone),
                       g_date_time_unref);
  g_time_zone_unref(zone);
  if (!time) return nullptr;
  const std::scoped_lock lock(mutex_);
  return {{"name", name},
          {"view", part(1)},
          {"kind", part(5) == "jpg"  ? "snapshot"
                   : part(4).empty() ? "recording"
                                     : "clip"},
          {"bytes", status.st_size},
          {"time", gst::take_string(g_date_time_format(time.get(), "%Y-%m-%dT%H:%M:%S%:z"))},
          {"growing", growing_.contains(name)}};
}

Json Files::list() const {
  std::map<std::pair<std::string, std::string>, Json, std::greater<>> by_time;
  for (const fs::path& folder : folders_) {
    std::error_code missing;
    for (const fs::directory_entry& file : fs::directory_iterator(folder, missing)) {
      const Json entry = entry_for(file);
      if (!entry.is_null()) by_time[{entry["time"], entry["name"]}] = entry;
    }
  }
  Json files = Json::array();
  for (auto& entry : by_time) files.push_back(std::move(entry.second));
  return files;
}

fs::path Files::find(const std::string& name) const {
  for (const fs::path& folder : folders_) {
    if (fs::path(name).filename() == name && !entry_for(folder / name).is_null())
      return folder / name;
  }
  throw Refusal(Status::not_found, "There is no such recording");
}

Json Files::describe(const std::string& name) const { return entry_for(find(name)); }

void Files::remove(const std::string& name) {
  if (describe(name)["growing"] == true)
    throw Refusal(Status::conflict, "The file is still being written");
  std::error_code failure;
  fs::remove(find(name), failure);
  if (failure) throw Refusal(Status::cannot_write, "It cannot be deleted: " + failure.message());
}

fs::space_info Files::room_in(fs::path folder) {
  std::error_code failure;
  folder = fs::absolute(folder);
  while (folder.has_relative_path() && !fs::exists(folder, failure)) folder = folder.parent_path();
  const fs::space_info room = fs::space(folder, failure);
  return failure ? fs::space_info{} : room;
}

}  // namespace seamline::serve
