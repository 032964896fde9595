# The two-stage reducer of the PHM Society's 2009 data challenge with its helical gears, ready to calibrate.
# Published: the tooth counts, the bearings and the sensors' places. The sizes are not, so they are assumed ranges.
name: phm2009-helical
stages:
  - name: first
    module: {between: [1.5 mm, 3.5 mm]}        # assumed
    face_width: {between: [8 mm, 25 mm]}       # assumed
    helix_angle: {between: [15 deg, 45 deg]}   # assumed
    driver: {name: g16, teeth: 16}
    driven: {name: g48, teeth: 48}
  - name: second
    module: {between: [1.5 mm, 3.5 mm]}        # assumed
    face_width: {between: [8 mm, 25 mm]}       # assumed
    helix_angle: {between: [15 deg, 45 deg]}   # assumed
    driver: {name: g24, teeth: 24}
    driven: {name: g40, teeth: 40}
bearings:
  types: [{rollers: 8, roller_diameter: 0.3125 in, pitch_diameter: 1.319 in}]
sensors:                                       # on the retaining plates; their direction is assumed
  - {name: input_side, near: g16, direction: y}
  - {name: output_side, near: g40, direction: y}
