# The RUL study of the drivetrain platform paper: the wheel wears to 13 µm, at five speeds.
# Archard's law wears by the revolution, so lives run from about 2,550 h at 400 rpm to 1,275 h at 800 rpm.
# That is a wider spread than the paper's 1,960 to 1,520 h.
gearbox: helical-rig.yaml
seed: 1
operation:
  speed: [400 rpm, 500 rpm, 600 rpm, 700 rpm, 800 rpm]
  torque: 40 N*m
recording: {sample_rate: 5120 Hz, duration: 5 s, snr: 30 dB}
life:
  units: 2                     # at each speed; each draws its own coefficient
  record_every: 10 h
  horizon: 10000 h
  damage:
    - kind: wear
      gear: wheel
      limit: 13 um
      coefficient: {median: 2.5e-17 m^2/N, scatter: 25 %}   # assumed: the median lasts 1,700 h at 600 rpm
