# The SpectraQuest gearbox simulator on which the OEDI gearbox fault data were measured: healthy, or one tooth broken.
# Published: four sensors in four directions, a motor set to 30 Hz, and loads as percentages.
# Inferred from the measured spectra: the sample rate and the tooth counts (the second stage's are less certain).
# All else is assumed, the broken gear too.
gearbox:
  name: spectraquest
  stages:
    - name: first
      module: 1.5 mm           # assumed, like every size below
      face_width: 15 mm
      accuracy_grade: 6
      driver: {name: g32, teeth: 32, bore: 25 mm}
      driven: {name: g80, teeth: 80, bore: 25 mm}
    - name: second
      module: 1.5 mm
      face_width: 15 mm
      accuracy_grade: 6
      driver: {name: g48, teeth: 48, bore: 25 mm}
      driven: {name: g64, teeth: 64, bore: 25 mm}
  bearings:
    radial_stiffness: {between: [3e7 N/m, 5e8 N/m]}   # a range: calibration fits it
  housing: {mass: 20 kg}
  sensors:                     # named as the data's columns; their places are assumed
    - {name: a1, near: g32, direction: y}
    - {name: a2, near: g32, direction: x}
    - {name: a3, near: g64, direction: y}
    - {name: a4, near: g64, direction: z}
seed: 1
operation:
  speed: 29.7 Hz
  torque: [0.5 N*m, 2.5 N*m, 4.5 N*m]            # assumed, for loads of 0, 40 and 80 %
recording: {sample_rate: 12800 Hz, duration: 2 s, snr: 20 dB, repeats: 4}
faults:
  - healthy
  - {kind: broken_tooth, gear: g32, height: 2.5 mm}
