# The helical rig, healthy and with four kinds of fault, on a grid of speeds and torques.
# The conditions and the faults' sizes are assumed.
gearbox: helical-rig.yaml
seed: 7
operation:                     # at the input shaft; lists make a grid
  speed: [400 rpm, 600 rpm, 800 rpm]
  torque: [20 N*m, 40 N*m]
recording: {sample_rate: 5120 Hz, duration: 5 s, snr: 30 dB, repeats: 2}
faults:                        # one health state each; a nested list is a compound fault
  - healthy
  - {kind: crack, gear: wheel, depth: [1 mm, 2 mm, 3 mm]}
  - {kind: missing_tooth, gear: wheel}
  - {kind: pitting, gear: pinion, area: 10 %}
  - {kind: wear, gear: wheel, depth: 8 um}
