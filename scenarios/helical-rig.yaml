# A single helical stage with 29 and 44 teeth, ready to calibrate.
# The tooth counts are those of a published drivetrain test rig; all else is assumed.
name: helical-rig
stages:
  - name: main
    module: 2 mm
    helix_angle: 15 deg
    face_width: 20 mm
    backlash: 80 um
    driver: {name: pinion, teeth: 29, bore: 20 mm}
    driven: {name: wheel, teeth: 44, bore: 25 mm}
bearings:
  radial_stiffness: {between: [5e7 N/m, 1e9 N/m]}   # a range: calibration fits it
housing: {mass: 25 kg}
sensors:
  - {name: input_side, near: pinion, direction: y}
  - {name: output_side, near: wheel, direction: y}
