#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "seamline/rig.h"

namespace seamline::formats {

/// True for a .pto and false for a .json. Refuses any other name.
bool is_pto(const std::filesystem::path& file);

/// The rig as a Hugin project. Adds a warning for each thing that one cannot hold.
std::string to_pto(const Rig& rig, std::vector<std::string>& warnings);

}  // namespace seamline::formats
