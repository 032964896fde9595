# A 16/24 helical test gearbox, healthy and with pitting on all the pinion's teeth.
# From "Novel Prediction of Diagnosis Effectiveness for Adaptation of the Spectral Kurtosis Technology to Varying
# Operating Conditions".
# Published: tooth counts, helix angle, face width, speed, torques, sample rate and the 8 s of one average.
gearbox:
  name: kurtosis-rig
  stages:
    - name: main
      helix_angle: 30 deg
      face_width: 25 mm
      module: 4 mm                 # assumed
      accuracy_grade: 3            # assumed: ground test gears
      driver: {name: pinion, teeth: 16, bore: 35 mm, tip_relief: 20 um}   # bore and relief assumed
      driven: {name: wheel, teeth: 24, bore: 40 mm, tip_relief: 20 um}
  bearings: {radial_stiffness: 8e8 N/m}   # assumed
  housing: {mass: 60 kg}                  # assumed
  sensors:
    - {name: casing, near: pinion}
seed: 1
operation:
  speed: 1500 rpm
  torque: [250 N*m, 500 N*m]
recording:
  sample_rate: 40 kHz
  duration: 8 s
  repeats: 10
  snr: 10 dB                       # assumed: the rig's second gearbox and its hydraulics are not modelled
  remounting: 1 dB                 # assumed
faults:
  - {kind: healthy}
  - {kind: pitting, gear: pinion, area: 10 %}   # area assumed
