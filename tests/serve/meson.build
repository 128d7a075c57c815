# Tests of `seamline serve`.
element_test_sources += files(
  '../../tools/bench/service_client.cpp',
  '../../tools/output/packet_ring.cpp',
  'api_test.cpp',
  'guards_test.cpp',
  'outputs_test.cpp',
  'served.cpp',
  'set_up_test.cpp',
  'show_test.cpp',
)
