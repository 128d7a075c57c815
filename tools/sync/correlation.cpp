#include "tools/sync/correlation.h"

#include <gst/fft/gstfftf32.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <memory>
#include <vector>

namespace seamline::sync {
namespace {

using Transform = std::unique_ptr<GstFFTF32, decltype(&gst_fft_f32_free)>;

std::vector<GstFFTF32Complex> spectrum_of(std::span<const float> sound, const Transform& transform,
                                          int size) {
  std::vector<float> padded(size);
  std::ranges::copy(sound, padded.begin());
  // Both sounds start and end with a step, and those would match each other.
  const std::size_t fade = std::min<std::size_t>(sound.size() / 2, 200);
  for (std::size_t i = 0; i < fade; ++i) {
    const float gain = std::pow(std::sin(G_PI_2 * i / fade), 2);
    padded[i] *= gain;
    padded[sound.size() - 1 - i] *= gain;
  }
  std::vector<GstFFTF32Complex> spectrum(size / 2 + 1);
  gst_fft_f32_fft(transform.get(), padded.data(), spectrum.data());
  return spectrum;
}

}  // namespace

std::optional<Lag> find_lag(std::span<const float> whole, std::span<const float> part, int echoes) {
  if (whole.empty() || part.empty()) return std::nullopt;
  const int size = gst_fft_next_fast_length(static_cast<int>(whole.size() + part.size()) + 1);
  const Transform forward(gst_fft_f32_new(size, FALSE), gst_fft_f32_free);
  std::vector<GstFFTF32Complex> both = spectrum_of(whole, forward, size);
  const std::vector<GstFFTF32Complex> other = spectrum_of(part, forward, size);
  for (std::size_t i = 0; i < both.size(); ++i) {
    const auto term = std::complex(both[i].r, both[i].i) * std::complex(other[i].r, -other[i].i);
    const float scale = 1 / (std::abs(term) + 1e-20F);
    both[i] = {term.real() * scale, term.imag() * scale};
  }
  std::vector<float> likeness(size);
  gst_fft_f32_inverse_fft(Transform(gst_fft_f32_new(size, TRUE), gst_fft_f32_free).get(),
                          both.data(), likeness.data());
  for (float& value : likeness) value = std::abs(value);

  const auto peak = static_cast<int>(std::ranges::max_element(likeness) - likeness.begin());
  const double best = likeness[peak];
  for (int i = -echoes; i <= echoes; ++i) likeness[((peak + i) % size + size) % size] = 0;
  const double clearness = best / (std::ranges::max(likeness) + 1e-20);
  if (!(clearness > 1.6)) return std::nullopt;
  return Lag{peak < std::ssize(whole) ? peak : peak - size, clearness};
}

}  // namespace seamline::sync
