# The two-stage reducer of the PHM Society's 2009 data challenge with its spur gears, ready to calibrate.
# Published: the tooth counts, the bearings and the sensors' places. The sizes are not, so they are assumed ranges.
name: phm2009-spur
stages:
  - name: first
    module: {between: [1 mm, 2.5 mm]}          # assumed
    face_width: {between: [8 mm, 25 mm]}       # assumed
    driver: {name: g32, teeth: 32}
    driven: {name: g96, teeth: 96}
  - name: second
    module: {between: [1 mm, 2.5 mm]}          # assumed
    face_width: {between: [8 mm, 25 mm]}       # assumed
    driver: {name: g48, teeth: 48}
    driven: {name: g80, teeth: 80}
bearings:
  types: [{rollers: 8, roller_diameter: 0.3125 in, pitch_diameter: 1.319 in}]
sensors:                                       # on the retaining plates; their direction is assumed
  - {name: input_side, near: g32, direction: y}
  - {name: output_side, near: g80, direction: y}
