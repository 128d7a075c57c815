// The installed headers' declarations. This compiles only while each is there with its type, and it
// only grows.
#include <seamline/add.h>
#include <seamline/error.h>
#include <seamline/flip.h>
#include <seamline/frame.h>
#include <seamline/mask.h>
#include <seamline/plane.h>
#include <seamline/reduce.h>
#include <seamline/rig.h>
#include <seamline/stereo.h>
#include <seamline/stitcher.h>
#include <seamline/stream.h>

#include <algorithm>
#include <initializer_list>

namespace seamline {
namespace {

// These take the address of a function, constant or member only if it has this type.
template <class Type>
constexpr bool is(std::type_identity_t<Type>* /*declared*/) {
  return true;
}
template <class Type, class Owner>
constexpr bool is(Type Owner::* /*declared*/) {
  return true;
}

template <class Enum>
constexpr bool counts_from_0(std::initializer_list<Enum> values) {
  int next = 0;
  return std::ranges::all_of(values, [&](Enum value) { return static_cast<int>(value) == next++; });
}

static_assert(counts_from_0({Backend::cpu, Backend::cuda}));
static_assert(is<std::optional<std::string>(Backend)>(&why_unavailable));
static_assert(is<Stream()>(&Stream::cpu));
static_assert(is<Stream(CUstream_st*)>(&Stream::cuda));
static_assert(is<Backend() const>(&Stream::backend));
static_assert(is<CUstream_st*() const>(&Stream::handle));
static_assert(is<void() const>(&Stream::wait));
static_assert(std::is_constructible_v<OwnedStream, Backend>);
static_assert(std::is_convertible_v<OwnedStream, Stream>);

static_assert(is<const int>(&max_frame_side));
static_assert(is<std::uint8_t*>(&Plane::data));
static_assert(is<std::ptrdiff_t>(&Plane::stride));
static_assert(is<int>(&Plane::width));
static_assert(is<int>(&Plane::height));
static_assert(is<int>(&Plane::element_size));
static_assert(is<std::size_t() const>(&Plane::row_bytes));
static_assert(is<std::uint8_t*(int) const>(&Plane::row));
static_assert(is<Plane(int, int, int, int) const>(&Plane::part));
static_assert(std::is_convertible_v<Plane, ConstPlane>);
static_assert(std::is_same_v<Plane, BasicPlane<std::uint8_t>>);
static_assert(std::is_same_v<ConstPlane, BasicPlane<const std::uint8_t>>);
static_assert(std::is_constructible_v<Buffer>);
static_assert(std::is_constructible_v<Buffer, std::size_t, Backend>);
static_assert(is<std::uint8_t*() const>(&Buffer::data));
static_assert(is<std::size_t() const>(&Buffer::size));
static_assert(std::is_constructible_v<OwnedPlane>);
static_assert(std::is_constructible_v<OwnedPlane, int, int, int, Backend>);
static_assert(is<const Plane&() const>(&OwnedPlane::view));
static_assert(is<void(const ConstPlane&, const Plane&, Stream)>(&copy));

static_assert(counts_from_0({SampleType::u8, SampleType::s8, SampleType::u16, SampleType::s16,
                             SampleType::s32, SampleType::f32, SampleType::f64}));
static_assert(is<SampleType>(&AddOptions::source));
static_assert(is<SampleType>(&AddOptions::destination));
static_assert(is<ConstPlane>(&AddOptions::mask));
static_assert(
    is<void(const ConstPlane&, const ConstPlane&, const Plane&, const AddOptions&, Stream)>(&add));

static_assert(std::is_base_of_v<std::runtime_error, Error>);
static_assert(counts_from_0({Error::Kind::invalid_argument, Error::Kind::file, Error::Kind::rig,
                             Error::Kind::device, Error::Kind::out_of_memory}));
static_assert(std::is_constructible_v<Error, Error::Kind, const std::string&>);
static_assert(is<Error::Kind() const>(&Error::kind));

static_assert(counts_from_0({Flip::none, Flip::clockwise, Flip::both, Flip::anticlockwise,
                             Flip::horizontal, Flip::vertical, Flip::transpose, Flip::transverse}));
static_assert(is<bool(Flip)>(&transposes));
static_assert(is<void(const ConstPlane&, const Plane&, Flip, Stream)>(&flip));

static_assert(counts_from_0({PixelFormat::nv12, PixelFormat::i420, PixelFormat::p010,
                             PixelFormat::yuy2, PixelFormat::uyvy, PixelFormat::rgba,
                             PixelFormat::bgra, PixelFormat::rgbx, PixelFormat::bgrx,
                             PixelFormat::rgba64}));
static_assert(counts_from_0({Matrix::bt601, Matrix::bt709, Matrix::bt2020, Matrix::smpte240m,
                             Matrix::fcc}));
static_assert(is<Matrix>(&Colorimetry::matrix));
static_assert(is<bool>(&Colorimetry::full_range));
static_assert(is<bool>(&Colorimetry::chroma_cosited_x));
static_assert(is<bool>(&Colorimetry::chroma_cosited_y));
static_assert(is<bool(const Colorimetry&) const>(&Colorimetry::operator==));
static_assert(is<PixelFormat>(&FrameFormat::pixels));
static_assert(is<int>(&FrameFormat::width));
static_assert(is<int>(&FrameFormat::height));
static_assert(is<Colorimetry>(&FrameFormat::colorimetry));
static_assert(is<double>(&FrameFormat::pixel_aspect));
static_assert(is<bool(const FrameFormat&) const>(&FrameFormat::operator==));
static_assert(is<FrameFormat(PixelFormat, int, int)>(&frame_format));
static_assert(is<FrameFormat>(&Frame::format));
static_assert(is<std::array<Plane, 3>>(&Frame::planes));
static_assert(std::is_convertible_v<Frame, ConstFrame>);
static_assert(std::is_same_v<Frame, BasicFrame<std::uint8_t>>);
static_assert(std::is_same_v<ConstFrame, BasicFrame<const std::uint8_t>>);
static_assert(std::is_constructible_v<OwnedFrame>);
static_assert(std::is_constructible_v<OwnedFrame, const FrameFormat&, Backend>);
static_assert(is<const Frame&() const>(&OwnedFrame::view));
static_assert(is<void(const ConstFrame&, const Frame&, Stream)>(&copy));

static_assert(is<const int>(&max_cameras));
static_assert(is<const std::size_t>(&max_rig_bytes));
static_assert(is<double>(&Point::x));
static_assert(is<double>(&Point::y));
static_assert(is<double>(&Box::left));
static_assert(is<double>(&Box::top));
static_assert(is<double>(&Box::right));
static_assert(is<double>(&Box::bottom));
static_assert(is<std::string>(&Lens::model));
static_assert(is<Point>(&Lens::focal));
static_assert(is<Point>(&Lens::centre));
static_assert(is<std::array<double, 3>>(&Lens::ptlens));
static_assert(is<double>(&Lens::ptlens_radius));
static_assert(is<Point>(&Lens::shear));
static_assert(is<std::array<double, 2>>(&Lens::shape));
static_assert(is<std::array<double, 4>>(&Lens::radial));
static_assert(is<std::array<double, 3>>(&Lens::rational));
static_assert(is<std::array<double, 2>>(&Lens::tangential));
static_assert(is<std::array<double, 4>>(&Lens::prism));
static_assert(is<std::array<double, 2>>(&Lens::tilt));
static_assert(is<double>(&Rotation::yaw));
static_assert(is<double>(&Rotation::pitch));
static_assert(is<double>(&Rotation::roll));
static_assert(is<std::array<double, 3>>(&Mosaic::offset));
static_assert(is<double>(&Mosaic::plane_yaw));
static_assert(is<double>(&Mosaic::plane_pitch));
static_assert(is<Box>(&Crop::box));
static_assert(is<bool>(&Crop::circle));
static_assert(is<bool>(&Mask::include));
static_assert(is<std::vector<Point>>(&Mask::polygon));
static_assert(is<double>(&Colour::exposure));
static_assert(is<double>(&Colour::red));
static_assert(is<double>(&Colour::blue));
static_assert(is<std::array<double, 4>>(&Colour::vignette));
static_assert(is<Point>(&Colour::vignette_shift));
static_assert(is<std::string>(&Camera::name));
static_assert(is<int>(&Camera::input));
static_assert(is<int>(&Camera::width));
static_assert(is<int>(&Camera::height));
static_assert(is<Lens>(&Camera::lens));
static_assert(is<Rotation>(&Camera::rotation));
static_assert(is<std::optional<std::array<double, 3>>>(&Camera::position));
static_assert(is<std::optional<Mosaic>>(&Camera::mosaic));
static_assert(is<std::optional<Crop>>(&Camera::crop));
static_assert(is<std::vector<Mask>>(&Camera::masks));
static_assert(is<Colour>(&Camera::colour));
static_assert(is<double>(&Camera::time_offset));
static_assert(is<double>(&Camera::time_offset_frames));
static_assert(is<std::string>(&Output::projection));
static_assert(is<int>(&Output::width));
static_assert(is<int>(&Output::height));
static_assert(is<double>(&Output::fov));
static_assert(is<std::optional<Box>>(&Output::crop));
static_assert(is<std::vector<Camera>>(&Rig::cameras));
static_assert(is<Output>(&Rig::output));
static_assert(is<std::vector<std::string>>(&Rig::warnings));
static_assert(is<int() const>(&Rig::input_count));
static_assert(is<Lens(const std::string&, double, int, int)>(&lens_with_fov));
static_assert(is<Rig(const std::filesystem::path&)>(&read_rig));
static_assert(is<int>(&ImportHints::width));
static_assert(is<int>(&ImportHints::height));
static_assert(is<std::string>(&ImportHints::model));
static_assert(is<double>(&ImportHints::unit));
static_assert(is<Rig(const std::vector<std::filesystem::path>&, const ImportHints&)>(&import_rig));
static_assert(is<Rig(std::string_view, const std::string&)>(&parse_rig));
static_assert(is<std::string(const Rig&)>(&to_json));
static_assert(is<std::vector<std::string>(const Rig&, const std::filesystem::path&)>(&write_rig));

static_assert(is<const float>(&no_position));
static_assert(is<int>(&CoordinateMap::left));
static_assert(is<int>(&CoordinateMap::top));
static_assert(is<ConstPlane>(&CoordinateMap::positions));
static_assert(is<void(const CoordinateMap&, const CoordinateMap&, int, int, int, const Plane&,
                      Stream)>(&pair_mask));
static_assert(is<void(const Rig&, int, int, int, const Plane&)>(&map_camera));

static_assert(counts_from_0({ReduceLayout::rgba, ReduceLayout::argb, ReduceLayout::rgbx,
                             ReduceLayout::xrgb, ReduceLayout::rgb, ReduceLayout::rgba210,
                             ReduceLayout::u8, ReduceLayout::u16, ReduceLayout::u16_be,
                             ReduceLayout::u10_high, ReduceLayout::u12_high}));
static_assert(is<std::uint64_t>(&Reduction::sum));
static_assert(is<std::uint64_t>(&Reduction::solid_sum));
static_assert(is<std::uint64_t>(&Reduction::solid_count));
static_assert(is<std::uint64_t>(&Reduction::count));
static_assert(is<std::array<std::uint64_t, 4>>(&Reduction::channel_sum));
static_assert(is<std::array<std::uint32_t, 4>>(&Reduction::min));
static_assert(is<std::array<std::uint32_t, 4>>(&Reduction::max));
static_assert(is<double(int) const>(&Reduction::mean));
static_assert(is<bool(const Reduction&) const>(&Reduction::operator==));
static_assert(is<Reduction(const ConstPlane&, ReduceLayout, Stream)>(&reduce));
static_assert(is<std::size_t(int, int)>(&reduce_work_size));
static_assert(is<void(const ConstPlane&, ReduceLayout, Reduction*, std::span<std::uint8_t>,
                      Stream)>(&reduce_into));

static_assert(counts_from_0({StereoMethod::ssd, StereoMethod::sgm}));
static_assert(counts_from_0({Prefilter::none, Prefilter::xsobel}));
static_assert(is<StereoMethod>(&StereoSettings::method));
static_assert(is<int>(&StereoSettings::min_disparity));
static_assert(is<int>(&StereoSettings::num_disparities));
static_assert(is<int>(&StereoSettings::block_size));
static_assert(is<Prefilter>(&StereoSettings::prefilter));
static_assert(is<int>(&StereoSettings::prefilter_cap));
static_assert(is<int>(&StereoSettings::texture_threshold));
static_assert(is<int>(&StereoSettings::uniqueness));
static_assert(is<bool>(&StereoSettings::subpixel));
static_assert(is<bool>(&StereoSettings::lr_check));
static_assert(is<int>(&StereoSettings::speckle_size));
static_assert(is<int>(&StereoSettings::speckle_range));
static_assert(is<bool(const StereoSettings&) const>(&StereoSettings::operator==));
static_assert(is<void(const StereoSettings&)>(&check_settings));
static_assert(is<ConstPlane>(&StereoPair::left));
static_assert(is<ConstPlane>(&StereoPair::right));
static_assert(is<ConstPlane>(&StereoPair::left_mask));
static_assert(is<ConstPlane>(&StereoPair::right_mask));
static_assert(is<const int>(&StereoMatcher::steps_per_pixel));
static_assert(is<const std::int16_t>(&StereoMatcher::invalid));
static_assert(std::is_constructible_v<StereoMatcher, int, int, const StereoSettings&, Backend>);
static_assert(std::is_constructible_v<StereoMatcher, StereoMatcher&&>);
static_assert(is<StereoMatcher&(StereoMatcher&&) noexcept>(&StereoMatcher::operator=));
static_assert(
    is<void(const StereoPair&, const Plane&, const Plane&, Stream)>(&StereoMatcher::match));

static_assert(counts_from_0({Blend::standard, Blend::none, Blend::feather, Blend::multiband}));
static_assert(counts_from_0({Seam::standard, Seam::fixed, Seam::adaptive}));
static_assert(counts_from_0({Parallax::standard, Parallax::off, Parallax::automatic}));
static_assert(counts_from_0({Interpolation::standard, Interpolation::bilinear,
                             Interpolation::bicubic}));
static_assert(counts_from_0({Exposure::standard, Exposure::off, Exposure::rig, Exposure::automatic,
                             Exposure::hold}));
static_assert(counts_from_0({View::panorama, View::mask, View::coverage, View::seams,
                             View::difference}));
static_assert(is<const int>(&max_bands));
static_assert(is<Blend>(&StitchSettings::blend));
static_assert(is<double>(&StitchSettings::blend_width));
static_assert(is<int>(&StitchSettings::bands));
static_assert(is<Exposure>(&StitchSettings::exposure));
static_assert(is<int>(&StitchSettings::exposure_reference));
static_assert(is<Seam>(&StitchSettings::seam));
static_assert(is<Parallax>(&StitchSettings::parallax));
static_assert(is<Interpolation>(&StitchSettings::interpolation));
static_assert(is<View>(&StitchSettings::view));
static_assert(is<bool(const StitchSettings&) const>(&StitchSettings::operator==));
static_assert(is<double>(&Look::yaw));
static_assert(is<double>(&Look::pitch));
static_assert(is<double>(&Look::roll));
static_assert(is<double>(&Look::fov));
static_assert(is<bool(const Look&) const>(&Look::operator==));
static_assert(counts_from_0({Cropping::none, Cropping::rig, Cropping::automatic}));
static_assert(is<std::string>(&Framing::projection));
static_assert(is<Cropping>(&Framing::crop));
static_assert(is<Look>(&Framing::look));
static_assert(is<int>(&Size::width));
static_assert(is<int>(&Size::height));
static_assert(is<Size(const Rig&, const Framing&)>(&framed_size));
static_assert(std::is_same_v<Gain, std::array<double, 3>>);
static_assert(
    std::is_constructible_v<Stitcher, const Rig&, int, int, const StitchSettings&, Stream>);
static_assert(std::is_constructible_v<Stitcher, const Rig&, int, int, const StitchSettings&,
                                      const Framing&, Stream>);
static_assert(std::is_constructible_v<Stitcher, Stitcher&&>);
static_assert(is<Stitcher&(Stitcher&&) noexcept>(&Stitcher::operator=));
static_assert(
    is<void(std::span<const std::optional<ConstFrame>>, const Frame&, Stream)>(&Stitcher::render));
static_assert(is<void(const Look&)>(&Stitcher::steer));
static_assert(is<const int>(&max_views));
static_assert(is<Size>(&ViewSettings::size));
static_assert(is<Framing>(&ViewSettings::framing));
static_assert(is<Interpolation>(&ViewSettings::interpolation));
static_assert(is<View>(&ViewSettings::view));
static_assert(is<bool>(&ViewSettings::keep_inside));
static_assert(is<int(const ViewSettings&, Stream)>(&Stitcher::add_view));
static_assert(is<void(int, Stream)>(&Stitcher::remove_view));
static_assert(is<void(int, const Look&)>(&Stitcher::steer_view));
static_assert(is<void(std::span<const std::optional<ConstFrame>>,
                      std::span<const std::optional<Frame>>, Stream)>(&Stitcher::render_views));
static_assert(is<void(bool)>(&Stitcher::set_live));
static_assert(is<const StitchSettings&() const>(&Stitcher::settings));
static_assert(is<const Output&() const>(&Stitcher::output));
static_assert(is<std::vector<Gain>() const>(&Stitcher::gains));
static_assert(is<void(const Stitcher&)>(&Stitcher::continue_from));
static_assert(is<void()>(&Stitcher::restart));
static_assert(counts_from_0({Stabilize::off, Stabilize::smooth, Stabilize::lock}));
static_assert(is<Stabilize>(&Steadying::stabilize));
static_assert(is<bool>(&Steadying::horizon_lock));
static_assert(is<Rotation>(&Steadying::pose));
static_assert(is<bool>(&Steadying::watch_alignment));
static_assert(is<void(const Steadying&)>(&Stitcher::set_steadying));
static_assert(is<Rotation() const>(&Stitcher::pose));
static_assert(is<Rig() const>(&Stitcher::corrected_rig));
static_assert(is<void(const Rig&, int, int, int)>(&check_input));
static_assert(is<void(const Rig&, int, const FrameFormat&)>(&check_input));

}  // namespace
}  // namespace seamline
