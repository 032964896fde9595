# The demo's stand-in for a real machine: the helical rig as it was built, which is not as it was drawn.
# It is recorded new at three speeds, then every 50 h. Its wheel wears, and it has now run for 900 h.
# No such machine exists: every value is assumed.
gearbox:
  name: demo-machine
  serial: 11                   # other tooth errors than the drawing's
  stages:
    - name: main
      module: 2 mm
      helix_angle: 15 deg
      face_width: 20 mm
      backlash: 80 um
      stiffness_factor: 0.9
      driver: {name: pinion, teeth: 29, bore: 20 mm}
      driven: {name: wheel, teeth: 44, bore: 25 mm}
  bearings: {radial_stiffness: 3.5e8 N/m}
  housing:
    mass: 25 kg
    modes: [{frequency: 700 Hz}, {frequency: 1650 Hz}]
  sensors:
    - {name: input_side, near: pinion, direction: y, gain: 1.2}
    - {name: output_side, near: wheel, direction: y, gain: 0.9}
seed: 1
operation: {speed: 600 rpm, torque: 40 N*m}
recording: {sample_rate: 5120 Hz, duration: 5 s, snr: 25 dB}
life:
  record_every: 50 h
  horizon: 900 h
  damage:
    - {kind: wear, gear: wheel, limit: 13 um, coefficient: 3e-17 m^2/N}
