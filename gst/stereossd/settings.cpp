#include "gst/stereossd/settings.h"

namespace seamline::gst {

void add_stereo_properties(PropertyTable<StereoSsdSettings> table) {
  using Settings = StereoSsdSettings;
  constexpr Mutable live = Mutable::while_playing;
  const auto number = [&](PropertyText text, int Settings::* member, int least, int most) {
    table.add(text, member, least, most, live);
  };
  table.add<StereoMethod>(
      {"method", "Method", "How each pixel of the left picture is found in the right one"},
      &Settings::method,
      enum_type<StereoMethod>(
          "GstStereoSsdMethod",
          {{StereoMethod::ssd, "ssd", "Block matching: fast"},
           {StereoMethod::sgm, "sgm", "Semi-global matching: dense and sharp"}}),
      live);
  number({"num-disparities", "Disparities",
          "How many disparities to search: a multiple of 8. More reach nearer things, and"
          " take longer"},
         &Settings::num_disparities, 8, 256);
  number({"min-disparity", "Least disparity",
          "The least disparity to search, in pixels. The output counts from it"},
         &Settings::min_disparity, -1536, 1536);
  table.add({"auto-range", "Automatic range",
             "Finds the disparities to search in each frame's scene, in place of min-disparity "
             "and num-disparities"},
            static_cast<bool Settings::*>(&Settings::auto_range), live);
  number({"block-size", "Block size",
          "Pixels on a side of the block to match: odd. Larger is steadier, and blurs "
          "edges (method=ssd)"},
         &Settings::block_size, 3, 51);
  table.add<Prefilter>(
      {"prefilter", "Prefilter", "What is compared between the pictures (method=ssd)"},
      &Settings::prefilter,
      enum_type<Prefilter>("GstStereoSsdPrefilter",
                           {{Prefilter::none, "none", "Luma itself"},
                            {Prefilter::xsobel, "xsobel",
                             "The horizontal gradient, for cameras that differ in brightness"}}),
      live);
  number({"prefilter-cap", "Prefilter cap",
          "Gradients are clipped to this many levels of luma (prefilter=xsobel)"},
         &Settings::prefilter_cap, 1, 127);
  number({"texture-threshold", "Texture threshold",
          "Marks as invalid featureless blocks, whose mean horizontal gradient is below "
          "this (method=ssd; 0: off)"},
         &Settings::texture_threshold, 0, 1020);
  number({"uniqueness", "Uniqueness",
          "Marks as invalid a pixel whose second best match is within this many per cent "
          "of its best (0: off)"},
         &Settings::uniqueness, 0, 1000);
  table.add({"lr-check", "Left-right check",
             "Marks as invalid what a right-to-left search does not confirm, such as hidden "
             "areas. Doubles the search"},
            static_cast<bool Settings::*>(&Settings::lr_check), live);
  number({"speckle-size", "Speckle size",
          "Marks as invalid islands of like disparity with up to this many pixels (0: "
          "off)"},
         &Settings::speckle_size, 0, G_MAXINT);
  number({"speckle-range", "Speckle range",
          "The largest step of disparity within one of speckle-size's islands, in pixels"},
         &Settings::speckle_range, 0, 255);
  table.add({"rig", "Rig",
             "A rig file with the two cameras' lenses and positions, to rectify them with. "
             "Without one the pictures must be rectified already"},
            &Settings::rig, Mutable::in_ready);
  table.add({"rig-data", "Rig data", "The text of a rig file, used in place of 'rig'"},
            &Settings::rig_data, Mutable::in_ready);
  table.add({"pair", "Pair",
             "<left, right>: the numbers of two cameras of a larger rig. If they share an input, "
             "only the pad left is linked"},
            &Settings::pair, Mutable::in_ready);
  table.add({"align", "Alignment", "Whose pixels the output has"}, &Settings::align,
            enum_type<StereoAlignment>(
                "GstStereoSsdAlign",
                {{StereoAlignment::rectified, "rectified", "The rectified left camera's"},
                 {StereoAlignment::left, "left", "The left camera's own, along its own axis"}}),
            Mutable::in_ready);
  table.add(
      {"view", "View", "What the output's pixels hold. Downstream caps choose 8 or 16 bits"},
      &Settings::view,
      enum_type<StereoView>(
          "GstStereoSsdView",
          {{StereoView::disparity, "disparity",
            "Pixels in 8 bits (0: invalid), or sixteenths in 16 (65535: invalid)"},
           {StereoView::depth, "depth", "Millimetres in 16 bits (0: invalid); needs a rig"},
           {StereoView::color, "color", "For people: near is red, far is blue, invalid is black"}}),
      live);
}

}  // namespace seamline::gst
