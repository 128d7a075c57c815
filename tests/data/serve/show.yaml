rig: rig.json
cameras: [left.mp4, right.mp4]
views:
  wide: {record: recordings, autostart: false}
  match:
    size: 160x90
    projection: rectilinear
    yaw: -50
    scoreboard: true
    presets: {Left goal: {yaw: -52, pitch: -7, fov: 40}}
