openapi: 3.0.3
info:
  title: seamline serve
  version: '1'
  license: {name: MIT}
  description: |
    All that the console does. Angles are degrees: yaw to the right, and pitch upwards. Times are
    seconds. Bodies are JSON objects of up to 64 KiB.

    **The token.** Requests carry `Authorization: Bearer TOKEN`. The service prints a link to the
    console that ends in `#token=TOKEN`, percent-encoded. A browser cannot add a header to a
    WebSocket or a download, so it asks `POST /api/tickets` for a URL that stands in for the token.

    **Feeds.** `/api/state` and the previews are also WebSockets. Each message is what a plain GET
    would give: JSON as text, or a JPEG image as binary. The client answers each message with any
    short text, once it has used it. The service keeps at most two messages unanswered, and then
    sends the newest, so a slow client sees fewer messages and no delay.

    **Errors** have the body `{"error": "A sentence for the operator"}`, and change nothing.

    | Status | Cause |
    |---|---|
    | 400 | A bad value |
    | 401 | No token, a wrong one, or an expired ticket |
    | 403 | The request comes from another site's page, or names an unknown host |
    | 404, 405 | No such thing, or no such method for it |
    | 409 | It cannot be done now |
    | 413 | The body is over 64 KiB |
    | 429 | Over 100 requests a second from one address, after a burst of 300; or over 64 feeds |
    | 503 | There are no frames |
    | 507 | The file cannot be written |
security: [{token: []}]
paths:
  /healthz:
    get:
      summary: Whether frames are leaving
      security: []
      responses:
        '200': {description: Every view has encoded a frame in the last 3 seconds}
        '503': {description: Some view has not}
  /metrics:
    get:
      summary: Prometheus text, whose names start with seamline_
      responses:
        '200': {description: The metrics, content: {text/plain: {schema: {type: string}}}}
  /api/openapi.yaml:
    get:
      summary: This file
      responses:
        '200': {description: The description of the API}
  /api/tickets:
    post:
      summary: Make a URL that needs no header
      description: It opens one path, by GET alone, for 10 minutes or until the service restarts.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [path]
              properties:
                path: {type: string, description: Not percent-encoded, example: /api/state}
      responses:
        '200':
          description: The path with its ticket
          content:
            application/json:
              schema:
                type: object
                required: [url]
                properties:
                  url: {type: string, example: '/api/state?ticket=1798722000.5f0c'}
        default: {$ref: '#/components/responses/Error'}
  /api/state:
    get:
      summary: Everything that the console shows
      description: As a feed, it comes ten times a second.
      responses:
        '200':
          description: The state
          content: {application/json: {schema: {$ref: '#/components/schemas/State'}}}
  /api/panorama:
    get:
      summary: What the panorama's preview shows
      responses:
        '200': {$ref: '#/components/responses/Panorama'}
    patch:
      summary: Draw the seams on the panorama's preview, and on no output
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                view: {$ref: '#/components/schemas/PanoramaView'}
      responses:
        '200': {$ref: '#/components/responses/Panorama'}
        default: {$ref: '#/components/responses/Error'}
  /api/panorama/preview:
    get:
      summary: All that the cameras see, up to 1280 pixels wide
      description: As a feed, it comes 15 times a second.
      responses:
        '200': {$ref: '#/components/responses/Picture'}
        default: {$ref: '#/components/responses/Error'}
  /api/views/{view}:
    parameters: [{$ref: '#/components/parameters/view'}]
    get:
      summary: A view's settings
      responses:
        '200': {$ref: '#/components/responses/Settings'}
        default: {$ref: '#/components/responses/Error'}
    patch:
      summary: Steer a view, or change its other settings
      description: |
        If one value is refused, none is taken. A view that follows the play goes where it is
        steered, and follows again `follow-resume` seconds after the last move. With
        `{"follow": "off"}` it stays where it is.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/Settings'}}}
      responses:
        '200': {$ref: '#/components/responses/Settings'}
        default: {$ref: '#/components/responses/Error'}
  /api/views/{view}/preview:
    parameters: [{$ref: '#/components/parameters/view'}]
    get:
      summary: What the view shows, with its scoreboard, up to 640 pixels wide
      description: As a feed, it comes 15 times a second.
      responses:
        '200': {$ref: '#/components/responses/Picture'}
        default: {$ref: '#/components/responses/Error'}
  /api/views/{view}/presets/{preset}:
    parameters: [{$ref: '#/components/parameters/view'}, {$ref: '#/components/parameters/preset'}]
    put:
      summary: Save a preset, of up to 32 for each view
      description: Angles that the body leaves out are those that the view has now.
      requestBody:
        content: {application/json: {schema: {$ref: '#/components/schemas/Look'}}}
      responses:
        '200':
          description: The preset
          content: {application/json: {schema: {$ref: '#/components/schemas/Preset'}}}
        default: {$ref: '#/components/responses/Error'}
    delete:
      summary: Remove a preset
      responses:
        '204': {description: It is gone}
        default: {$ref: '#/components/responses/Error'}
  /api/views/{view}/presets/{preset}/recall:
    parameters: [{$ref: '#/components/parameters/view'}, {$ref: '#/components/parameters/preset'}]
    post:
      summary: Cut to a preset, and stop following
      responses:
        '200': {$ref: '#/components/responses/Settings'}
        default: {$ref: '#/components/responses/Error'}
  /api/views/{view}/snapshots:
    parameters: [{$ref: '#/components/parameters/view'}]
    post:
      summary: Keep the view's next frame, at full size, among the files
      responses:
        '201':
          description: The image has been written
          content: {application/json: {schema: {$ref: '#/components/schemas/File'}}}
        default: {$ref: '#/components/responses/Error'}
  /api/outputs/{output}:
    parameters:
      - {name: output, in: path, required: true, schema: {type: string}, example: match.stream}
    get:
      summary: A recording or a stream
      responses:
        '200': {$ref: '#/components/responses/Output'}
        default: {$ref: '#/components/responses/Error'}
    patch:
      summary: Start or stop it
      description: The reply comes at once, and `state` follows.
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: ['on'], properties: {'on': {type: boolean}}}
      responses:
        '200': {$ref: '#/components/responses/Output'}
        default: {$ref: '#/components/responses/Error'}
  /api/marks:
    post:
      summary: Keep the last 20 seconds of every view as a clip, whether or not it is recording
      responses:
        '201': {$ref: '#/components/responses/Files'}
        default: {$ref: '#/components/responses/Error'}
  /api/files:
    get:
      summary: Recordings, clips and snapshots, the newest first
      responses:
        '200': {$ref: '#/components/responses/Files'}
  /api/files/{file}:
    parameters: [{name: file, in: path, required: true, schema: {type: string}}]
    get:
      summary: Download a file, or one range of it
      responses:
        '200': {description: The file, content: {video/mp4: {}, image/jpeg: {}}}
        '206': {description: The range}
        default: {$ref: '#/components/responses/Error'}
    delete:
      summary: Delete a file that is not being written
      responses:
        '204': {description: It is gone}
        default: {$ref: '#/components/responses/Error'}
  /api/score:
    get:
      summary: The scoreboard
      responses:
        '200': {$ref: '#/components/responses/Score'}
    patch:
      summary: Change any of its fields
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/Score'}}}
      responses:
        '200': {$ref: '#/components/responses/Score'}
        default: {$ref: '#/components/responses/Error'}
  /api/cameras/{camera}/address:
    parameters: [{name: camera, in: path, required: true, schema: {type: integer, minimum: 0}}]
    put:
      summary: Connect one camera to another address, while the others stay on air
      description: The address is never given back. It cannot name a file or a device.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [address]
              properties:
                address: {type: string, example: 'rtsp://admin:secret@10.0.0.13/live'}
      responses:
        '200': {$ref: '#/components/responses/Camera'}
        default: {$ref: '#/components/responses/Error'}
    delete:
      summary: Go back to the show file's address
      responses:
        '200': {$ref: '#/components/responses/Camera'}
        default: {$ref: '#/components/responses/Error'}
  /api/field:
    get:
      summary: The corners of the playing area
      responses:
        '200': {$ref: '#/components/responses/Field'}
    put:
      summary: Set the corners, in order round the field, or none
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/Field'}}}
      responses:
        '200': {$ref: '#/components/responses/Field'}
        default: {$ref: '#/components/responses/Error'}
  /api/calibration:
    get:
      summary: How the calibration stands
      responses:
        '200': {$ref: '#/components/responses/Calibration'}
    post:
      summary: Calibrate from the live cameras. Nothing changes on air until it is accepted
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                from:
                  type: string
                  enum: [rig, scratch]
                  default: rig
                  description: Refine the present rig, or find a new one, which has no field
      responses:
        '202': {$ref: '#/components/responses/Calibration'}
        default: {$ref: '#/components/responses/Error'}
    delete:
      summary: Cancel it, or discard its result
      responses:
        '200': {$ref: '#/components/responses/Calibration'}
  /api/calibration/pictures/{picture}:
    parameters:
      - name: picture
        in: path
        required: true
        schema: {type: string, enum: [before, after, before-seams, after-seams]}
    get:
      summary: While it is `ready`, the same moment through the present rig or the new one
      description: Those that end in `-seams` have a line on each seam.
      responses:
        '200': {$ref: '#/components/responses/Picture'}
        default: {$ref: '#/components/responses/Error'}
  /api/calibration/accept:
    post:
      summary: Put the new rig on air
      responses:
        '200': {$ref: '#/components/responses/Calibration'}
        default: {$ref: '#/components/responses/Error'}
  /api/calibration/revert:
    post:
      summary: Go back to the rig that was on air before the last accepted one
      responses:
        '200': {$ref: '#/components/responses/Calibration'}
        default: {$ref: '#/components/responses/Error'}
components:
  securitySchemes:
    token: {type: http, scheme: bearer}
  parameters:
    view: {name: view, in: path, required: true, schema: {type: string}}
    preset: {name: preset, in: path, required: true, schema: {type: string, maxLength: 40}}
  responses:
    Error:
      description: The request is refused
      content:
        application/json:
          schema: {type: object, required: [error], properties: {error: {type: string}}}
    Picture: {description: An image, content: {image/jpeg: {}}}
    Files:
      description: The files
      content:
        application/json:
          schema:
            type: object
            required: [files]
            properties:
              files: {type: array, items: {$ref: '#/components/schemas/File'}}
    Calibration:
      description: The calibration
      content: {application/json: {schema: {$ref: '#/components/schemas/Calibration'}}}
    Camera:
      description: The camera
      content: {application/json: {schema: {$ref: '#/components/schemas/Camera'}}}
    Field:
      description: The field
      content: {application/json: {schema: {$ref: '#/components/schemas/Field'}}}
    Output:
      description: The output
      content: {application/json: {schema: {$ref: '#/components/schemas/Output'}}}
    Panorama:
      description: The panorama
      content: {application/json: {schema: {$ref: '#/components/schemas/Panorama'}}}
    Score:
      description: The score
      content: {application/json: {schema: {$ref: '#/components/schemas/Score'}}}
    Settings:
      description: All of the view's settings
      content: {application/json: {schema: {$ref: '#/components/schemas/Settings'}}}
  schemas:
    State:
      type: object
      required: [name, run, healthy, backend, problems, cameras, panorama, views, outputs, disk,
                 score, field, calibration]
      properties:
        name: {type: string, description: The show's}
        run: {type: string, description: Differs after each restart}
        healthy: {type: boolean, description: As /healthz}
        backend: {type: string, description: 'cpu or cuda, once it is known'}
        problems:
          type: array
          items: {type: string}
          description: What is wrong that belongs to no camera or output
        cameras: {type: array, items: {$ref: '#/components/schemas/Camera'}}
        panorama: {$ref: '#/components/schemas/Panorama'}
        views: {type: array, items: {$ref: '#/components/schemas/View'}}
        outputs: {type: array, items: {$ref: '#/components/schemas/Output'}}
        disk:
          type: object
          description: Of the recordings' disks, the one with the least room
          required: [free-bytes, total-bytes, seconds-left]
          properties:
            free-bytes: {type: integer}
            total-bytes: {type: integer}
            seconds-left: {type: number, nullable: true, description: Null if nothing records}
        score: {$ref: '#/components/schemas/Score'}
        field: {$ref: '#/components/schemas/Field'}
        calibration: {$ref: '#/components/schemas/Calibration'}
    Camera:
      type: object
      required: [number, name, address, changed, state, problem]
      properties:
        number: {type: integer}
        name: {type: string, description: The rig's name for it, example: left}
        address: {type: string, description: A scheme and host or a file's name, example: 'rtsp://10.0.0.11'}
        changed: {type: boolean, description: The address is not the show file's}
        state: {type: string, enum: [waiting, live, late, lost, disabled]}
        problem: {type: string, description: In plain words. Empty if there is none}
    PanoramaView: {type: string, enum: [panorama, seams, coverage, difference]}
    Panorama:
      type: object
      description: |
        The preview is equirectangular and level. Yaw runs evenly from `left` to `right` across it,
        and pitch from `top` down to `bottom`. A yaw may lie beyond 180 or -180.
      required: [width, height, left, right, top, bottom, view]
      properties:
        width: {type: integer}
        height: {type: integer}
        left: {type: number}
        right: {type: number}
        top: {type: number}
        bottom: {type: number}
        view: {$ref: '#/components/schemas/PanoramaView'}
    View:
      type: object
      required: [name, width, height, scoreboard, settings, look, max-fov, outline, presets, frames,
                 dropped-frames]
      properties:
        name: {type: string}
        width: {type: integer}
        height: {type: integer}
        scoreboard: {type: boolean}
        settings: {$ref: '#/components/schemas/Settings'}
        look:
          description: Where the last frame really looked. Steer from here. Its fov is never 0
          allOf: [{$ref: '#/components/schemas/Look'}]
        max-fov: {type: number, description: The widest that is of use in its projection}
        outline:
          type: array
          items: {$ref: '#/components/schemas/Direction'}
          description: |
            Points round the frame's edge. Each yaw is within 180 of the look's. Empty for a view
            that has no edge, such as a cube map.
        presets: {type: array, items: {$ref: '#/components/schemas/Preset'}}
        frames: {type: integer, description: Encoded since the start}
        dropped-frames: {type: integer, description: That the computer had no time for}
    Settings:
      type: object
      description: The properties of a view of stitchmask, by their names
      additionalProperties: true
      properties:
        projection: {type: string, example: rectilinear}
        yaw: {type: number}
        pitch: {type: number}
        roll: {type: number}
        fov: {type: number, minimum: 0, maximum: 360, description: 0 is the usual one}
        crop: {type: string, enum: [none, rig, auto]}
        keep-inside: {type: boolean}
        follow: {type: string, enum: ['off', play]}
        follow-tightness: {type: number, minimum: 0, maximum: 1}
        follow-liveliness: {type: number, minimum: 0, maximum: 1}
        follow-resume: {type: number, minimum: 0}
    Look:
      type: object
      properties: {yaw: {type: number}, pitch: {type: number}, roll: {type: number}, fov: {type: number}}
    Preset:
      allOf:
        - {$ref: '#/components/schemas/Look'}
        - {type: object, required: [name], properties: {name: {type: string}}}
    Direction: {type: array, description: Yaw and pitch, minItems: 2, maxItems: 2, items: {type: number}}
    Field:
      type: object
      required: [corners]
      properties:
        corners: {type: array, items: {$ref: '#/components/schemas/Direction'}}
    Output:
      type: object
      required: [id, view, kind, target, 'on', state, problem, bit-rate, bytes, seconds, failures,
                 dropped-frames]
      properties:
        id: {type: string, description: 'VIEW.record, VIEW.stream, VIEW.stream-2 and so on'}
        view: {type: string}
        kind: {type: string, enum: [recording, stream]}
        target: {type: string, description: 'A folder, or a scheme and host', example: 'rtmp://host'}
        'on': {type: boolean, description: What the operator wants}
        state:
          type: string
          enum: [stopped, starting, live, reconnecting, failed]
          description: A stream that drops is `reconnecting`. A recording that cannot be written is `failed`
        problem: {type: string, description: In plain words. Empty if there is none}
        bit-rate: {type: number, description: Bits a second}
        bytes: {type: integer, description: Since the service started}
        seconds: {type: number, description: For which it has been live without a break}
        failures: {type: integer}
        dropped-frames: {type: integer, description: That the disk or the network was too slow for}
    File:
      type: object
      required: [name, view, kind, bytes, time, growing]
      properties:
        name: {type: string, example: match-20260314-150000.mp4}
        view: {type: string}
        kind: {type: string, enum: [recording, clip, snapshot]}
        bytes: {type: integer}
        time: {type: string, format: date-time, description: When it was begun}
        growing: {type: boolean, description: It is still being written}
    Score:
      type: object
      properties:
        home: {type: string, maxLength: 40}
        away: {type: string, maxLength: 40}
        home-score: {type: integer, minimum: 0, maximum: 999}
        away-score: {type: integer, minimum: 0, maximum: 999}
        clock: {type: number, minimum: -1, maximum: 359999, description: Now. Below 0 hides it}
        clock-running: {type: boolean}
        visible: {type: boolean}
    Calibration:
      type: object
      required: [state, message, can-revert, moved]
      properties:
        state:
          type: string
          enum: [unavailable, idle, running, ready, failed]
          description: A build without `seamline calibrate` has it `unavailable`
        message: {type: string, description: The present step or the cause of a failure}
        can-revert: {type: boolean}
        moved:
          type: array
          items: {type: number}
          description: While it is `ready`, the degrees by which each of the rig's cameras would turn
