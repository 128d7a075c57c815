#include "seamline/plane.h"

#include <numeric>
#include <vector>

#include "seamline/frame.h"
#include "tests/core/harness.h"

namespace seamline::test {
namespace {

BACKEND_SUITE(Planes);

TEST_P(Planes, APartComesBackAsItWent) {
  std::vector<std::uint8_t> sent(std::size_t{40} * 7);
  std::iota(sent.begin(), sent.end(), 0);
  const OwnedPlane held(11, 7, 3, backend());
  copy(ConstPlane{sent.data(), 40, 11, 7, 3}, held.view(), stream());

  std::vector<std::uint8_t> received(12);
  copy(held.view().part(2, 1, 2, 2), Plane{received.data(), 6, 2, 2, 3}, stream());
  stream().wait();
  EXPECT_EQ(received, (std::vector<std::uint8_t>{46, 47, 48, 49, 50, 51, 86, 87, 88, 89, 90, 91}));
}

TEST_P(Planes, OddFramesRoundTheirChromaUp) {
  const OwnedFrame frame(frame_format(PixelFormat::p010, 7, 5), backend());
  const Plane& chroma = frame.view().planes[1];
  EXPECT_EQ(chroma.width, 4);
  EXPECT_EQ(chroma.height, 3);
  EXPECT_EQ(chroma.element_size, 4);
}

TEST_P(Planes, BadShapesAreNamed) {
  const OwnedPlane small(4, 4, 1, backend());
  const OwnedPlane large(5, 4, 1, backend());
  EXPECT_ERROR(copy(small.view(), large.view(), stream()), "4x4 and 5x4");
  EXPECT_ERROR(OwnedPlane(32769, 1, 1, backend()), "limit of 32768");
  Plane squeezed = small.view();
  squeezed.stride = 3;
  EXPECT_ERROR(copy(squeezed, small.view(), stream()), "stride of 3");
  Plane spread = small.view();
  spread.stride = std::ptrdiff_t{1} << 31;
  EXPECT_ERROR(copy(spread, small.view(), stream()), "limit of 2 GiB");
}

}  // namespace
}  // namespace seamline::test
