#include "core/stitch/play/blobs.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace seamline::play {

BlobFinder::BlobFinder() {
  runs_.reserve(most_runs);
  blobs_.reserve(most_runs);
}

void BlobFinder::add_runs(const std::uint8_t* row, int y, int columns) {
  static_assert(std::endian::native == std::endian::little);
  for (int x = 0; x < columns; x += 64) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, row + x / 8, sizeof bits);
    while (bits != 0 && std::ssize(runs_) < most_runs) {
      const int begin = x + std::countr_zero(bits);
      const int end = begin + std::countr_one(bits >> (begin - x));
      bits = end - x < 64 ? bits >> (end - x) << (end - x) : 0;
      if (!runs_.empty() && runs_.back().top == y && runs_.back().end == begin) {
        runs_.back().end = runs_.back().right = end;
      } else {
        runs_.push_back({begin, end, static_cast<int>(runs_.size()), begin, end, y, y + 1});
      }
    }
  }
}

int BlobFinder::root_of(int run) {
  while (runs_[run].parent != run) run = runs_[run].parent = runs_[runs_[run].parent].parent;
  return run;
}

void BlobFinder::join(int first, int second) {
  first = root_of(first);
  second = root_of(second);
  Run& kept = runs_[std::min(first, second)];
  Run& other = runs_[std::max(first, second)];
  other.parent = kept.parent;
  kept.left = std::min(kept.left, other.left);
  kept.right = std::max(kept.right, other.right);
  kept.bottom = std::max(kept.bottom, other.bottom);
}

const std::vector<Blob>& BlobFinder::find(const std::uint8_t* mask, const CellGrid& grid) {
  runs_.clear();
  blobs_.clear();
  int above = 0;
  for (int y = 0; y < grid.rows; ++y) {
    const int first = static_cast<int>(runs_.size());
    add_runs(mask + y * grid.columns / 8, y, grid.columns);
    if (std::ssize(runs_) == most_runs) return blobs_;
    for (int run = first; run < std::ssize(runs_); ++run) {
      while (above < first && runs_[above].end < runs_[run].begin) ++above;
      for (int i = above; i < first && runs_[i].begin <= runs_[run].end; ++i) join(i, run);
    }
    above = first;
  }
  for (int i = 0; i < std::ssize(runs_); ++i) {
    const Run& run = runs_[i];
    if (run.parent != i) continue;
    blobs_.push_back({grid.left + grid.step * (run.left + run.right) / 2,
                      grid.top - grid.step * (run.top + run.bottom) / 2,
                      grid.step * (run.right - run.left), grid.step * (run.bottom - run.top)});
  }
  if (std::ssize(blobs_) > most_blobs) {
    std::ranges::nth_element(blobs_, blobs_.begin() + most_blobs, std::greater(), &Blob::height);
    blobs_.resize(most_blobs);
  }
  return blobs_;
}

}  // namespace seamline::play
