// Paths, as people save them.
#include <cmath>

#include "core/stitch/view/camera_path.h"
#include "tests/core/harness.h"

namespace seamline::test {
namespace {

CameraPath path_of(const std::string& text, const Look& rest = {}) {
  Scratch scratch;
  return {scratch.write("moves.csv", text), {"rectilinear", 1920, 1080, 90}, rest};
}

TEST(Paths, PassThroughTheirRowsSmoothlyAndRestAtBothEnds) {
  const CameraPath path =
      path_of("time,yaw,pitch,roll,fov\n1,0,0,0,60\n2,10,5,0,60\n5,80,-5,0,40\n6,80,0,0,0\n");
  EXPECT_EQ(path.at(0), (Look{0, 0, 0, 60}));
  EXPECT_EQ(path.at(2), (Look{10, 5, 0, 60}));
  EXPECT_EQ(path.at(9), (Look{80, 0, 0, 90}));
  EXPECT_EQ(path.at(5.5).yaw, 80);
  constexpr double step = 1e-4;
  for (const double row : {2.0, 5.0}) {
    for (double Look::* angle : {&Look::yaw, &Look::pitch, &Look::fov}) {
      EXPECT_NEAR((path.at(row + step).*angle - path.at(row).*angle) / step,
                  (path.at(row).*angle - path.at(row - step).*angle) / step, 0.05)
          << row;
    }
  }
  for (int i = 0; i < 700; ++i) ASSERT_LE(path.at(i / 100.0).pitch, 5);
  EXPECT_NEAR(path_of("time,yaw\n0,0\n1,10\n3,30\n").at(1.7).yaw, 17, 1e-9);
}

TEST(Paths, TakeTheShortWayRound) {
  const CameraPath path = path_of("time,yaw,roll\n0,170,10\n2,-170,350\n");
  EXPECT_NEAR(path.at(1).yaw, 180, 1e-9);
  EXPECT_NEAR(path.at(1).roll, 0, 1e-9);
  EXPECT_NEAR(path_of("time,yaw\n0,0\n1,180\n2,360\n").at(1.5).yaw, 270, 1e-9);
}

TEST(Paths, KeepTheOptionsValueForAColumnThatTheyLack) {
  EXPECT_EQ(path_of("time,yaw,fov\n0,5,\n", {1, 2, 3, 44}).at(0), (Look{5, 2, 3, 44}));
}

TEST(Paths, ReadBackWhatIsWritten) {
  const Look look{1.0 / 3, -1e-7, 123.456, 77.7};
  EXPECT_EQ(
      path_of(CameraPath::header + CameraPath::row_of(0, {}) + CameraPath::row_of(1001 / 3e4, look))
          .at(1001 / 3e4),
      look);
}

TEST(Paths, AreTheSameHoweverASpreadsheetSavesThem) {
  for (const char* text : {
           "time,yaw,pitch,roll,fov\n0,-1.5,2,0,60\n1200.5,3,4,0,50",
           "\xEF\xBB\xBFTime,YAW,Pitch,Roll,FOV\r\n0,-1.5,2,0,60\r\n\r\n,,,,\r\n1200.5,3,4,0,"
           "50\r\n",
           "sep=;\rMatch; second "
           "half;;;\r;;;;\rtime;yaw;pitch;roll;fov\r0;-1,5;2;0;60\r1.200,5;3;4;0;50\r",
           "fov\tTime (s)\tYaw "
           "[deg]\tpitch\troll\tnote\n60\t0:00\t\u22121.5\u00B0\t2\t0\tkick-off\n50\t0:20:00.5\t+"
           "3\t4\t0\n",
           "\"time\",\"yaw\", \"pitch\",roll,fov,note\n0,\"-1,5\",2,0,60,\"a, "
           "\"\"b\"\"\nc\"\n\"1200,5\", 3 ,4,0,50,\n",
           "time,yaw,pitch,roll,fov,\n0,-1.5,2,0,60,\n\"1,200.5\",3E0,4,0,50,\n",
       }) {
    const CameraPath path = path_of(text);
    EXPECT_EQ(path.at(0), (Look{-1.5, 2, 0, 60})) << text;
    EXPECT_NEAR(path.at(600.25).yaw, 0.75, 1e-9) << text;
  }
}

TEST(Paths, NameTheLineOfABadRow) {
  const std::string start = "My moves\n\ntime,yaw,pitch,roll,fov\n0,0,0,0,60\n";
  EXPECT_ERROR(path_of(start + "1,left,0,0,60\n"), "moves.csv:5: the yaw 'left' is not a number");
  EXPECT_ERROR(path_of(start + "\n1,0,0\n"), "moves.csv:6: the roll is missing");
  EXPECT_ERROR(path_of(start + "1,5,10,5,0,0,60\n"), ":5: the row has more cells");
  EXPECT_ERROR(path_of(start + "0,0,0,0,60\n"), ":5: the time 0 is not after");
  EXPECT_ERROR(path_of(start + "1,0,0,0,200\n"), ":5: Bad fov");
  for (const std::string error : {"#REF!", "#N/A", "#DIV/0!", "####"}) {
    EXPECT_ERROR(path_of(start + error + ",0,0,0,60\n"), ":5: the time '" + error + "' is not");
  }
  EXPECT_ERROR(path_of(start + "1,nan,0,0,60\n"), ":5: the yaw 'nan' is not a number");
  EXPECT_ERROR(path_of(start + "\"1,234\",0,0,0,60\n"),
               ":5: the time '1,234' may have decimals or thousands");
  EXPECT_ERROR(path_of("time,yaw,pich\n0,0,5\n"), ":1: there is no column pitch, and 'pich'");
  EXPECT_ERROR(path_of("time,yaw (rad),pitch\n0,1,5\n"), "'yaw (rad)'");
  EXPECT_ERROR(path_of("0,0,0,0,60\n"), "no line is a header such as time,yaw,pitch,roll,fov");
  EXPECT_ERROR(path_of("time,yaw\n"), "no rows");
  EXPECT_ERROR(CameraPath("absent.csv", {}, {}), "The path file absent.csv cannot be read");
}

}  // namespace
}  // namespace seamline::test
