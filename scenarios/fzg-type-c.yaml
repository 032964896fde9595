# The FZG type C test gears, a 16/24 spur pair, healthy and with pitting or a spall on the pinion.
# Published: teeth, module, profile shifts, face width and shaft diameter, which give the rig's 91.5 mm between centres.
# The rig's second gearbox and its torque loop are not modelled.
gearbox:
  name: fzg-type-c
  stages:
    - name: test
      module: 4.5 mm
      face_width: 14 mm
      accuracy_grade: 5            # assumed
      driver: {name: pinion, teeth: 16, profile_shift: 0.1817, bore: 30 mm}
      driven: {name: wheel, teeth: 24, profile_shift: 0.1715, bore: 30 mm}
  bearings: {radial_stiffness: 5e8 N/m}   # assumed
  housing: {mass: 40 kg}                  # assumed
  sensors:
    - {name: casing, near: pinion}        # assumed
seed: 1
operation:                         # assumed, after the usual pitting test
  speed: 2170 rpm
  torque: [135 N*m, 302 N*m]
recording: {sample_rate: 25.6 kHz, duration: 2 s, repeats: 3}   # assumed
faults:                            # sizes assumed
  - {kind: healthy}
  - {kind: pitting, gear: pinion, area: [1 %, 4 %]}
  - {kind: spall, gear: pinion, length: 2 mm}
