# Whole lives of the helical rig, whose wheel wears until 13 µm are gone.
gearbox: helical-rig.yaml
seed: 7
operation:
  speed: [500 rpm, 700 rpm]
  torque: 40 N*m
recording: {sample_rate: 5120 Hz, duration: 5 s, snr: 30 dB}
life:
  units: 2                     # for each speed; each draws its own constants and tooth errors
  record_every: 50 h
  horizon: 10000 h
  damage:
    - kind: wear               # Archard
      gear: wheel
      limit: 13 um
      coefficient: {median: 2e-17 m^2/N, scatter: 40 %}   # assumed
