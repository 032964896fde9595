# Distributed pitting on the first pinion of a two-stage helical gearbox: five levels at four loads.
# From a published study of it: the speed, the sample rate, the 2.2 kW load, and two sensors at right angles on the input
# bearing. The tooth counts are chosen to give its mesh frequencies, 1294 Hz and 420.7 Hz. All else is assumed.
gearbox:
  name: pitting-rig
  stages:
    - name: first
      module: 1.25 mm          # assumed, like every size below
      helix_angle: 30 deg
      face_width: 12 mm
      accuracy_grade: 6
      driver: {name: pinion, teeth: 29}
      driven: {name: wheel, teeth: 40}
    - name: second
      module: 2.5 mm
      helix_angle: 15 deg
      face_width: 25 mm
      accuracy_grade: 6
      driver: {name: second_pinion, teeth: 13, profile_shift: 0.3}
      driven: {name: second_wheel, teeth: 33, profile_shift: -0.3}
  housing:
    mass: 12 kg
    modes: [{frequency: 1900 Hz}, {frequency: 3300 Hz}, {frequency: 4700 Hz}]
  sensors:
    - {name: horizontal, near: pinion, direction: x}
    - {name: vertical, near: pinion, direction: y}
seed: 1
operation:
  speed: 2678 rpm
  torque: [0.8 N*m, 3.1 N*m, 5.5 N*m, 7.8 N*m]   # no load (belts and bearings, assumed), then 33, 66 and 100 % of 2.2 kW
recording: {sample_rate: 15 kHz, duration: 0.5 s, snr: 15 dB, wander: 0.2 %, remounting: 0.5 dB, repeats: 25}
faults:                                          # the pitted shares are assumed
  - healthy
  - {kind: pitting, gear: pinion, area: [5 %, 10 %, 15 %, 20 %]}
