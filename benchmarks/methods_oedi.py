"""Every diagnosis method on the measured OEDI gearbox (healthy or one broken tooth), with white noise at 20 dB.

The six files are cut into pieces that do not overlap. Each class is one assembly, so a method may learn the sensors'
mounting in place of the tooth. The random split puts pieces of one file on both sides: it leaks, and is here only
because the MixNet paper does it.
"""

import numpy as np
from comparing import arguments, compare, with_noise
from measured import oedi_gearbox, oedi_manifest, recordings_of

from geartwin.diagnosis import Examples
from geartwin.diagnosis.methods.views import SPECTROGRAM_SAMPLES
from geartwin.identification.angle import shaft_angle
from geartwin.simulation.recording import Tacho

MEASURES = ("detection", "found", "false_alarms")


def pieces(files, samples):
    rng, recordings, truths = np.random.default_rng(0), [], []
    for file, truth in zip(files, files.truths(), strict=True):
        noisy = with_noise(file, 20, rng)
        for start in range(0, file.samples - samples + 1, samples):
            signals = noisy.signals[:, start : start + samples]
            recordings.append(noisy.replace(signals=signals, name=f"{file.name} from {start}"))
            truths.append(truth)
    return Examples(recordings, truths)


def with_tacho(recording, gearbox):
    """The shaft angle from the piece's own mesh lines, found once instead of by each method in each fold."""
    angle = shaft_angle(recording, gearbox)
    pulses = np.interp(np.arange(0, angle.turns[-1], 1 / 4), angle.turns, angle.times)
    return recording.replace(tacho=Tacho(pulses, pulses_per_rev=4))


def main():
    given, gearbox, files = arguments(__doc__, ["seconds", "images"]), oedi_gearbox(), recordings_of(oedi_manifest())
    if "seconds" in given.only:
        cut = pieces(files, 12_800)
        tracked = Examples([with_tacho(each, gearbox) for each in cut.recordings], cut.truths)
        compare("Pieces of 1 s", gearbox, tracked, given.methods, given.seeds, MEASURES, split="load")
    if "images" in given.only and "mixnet" in given.methods:
        images = pieces(files, SPECTROGRAM_SAMPLES)
        for title, split in (("Single images", "load"), ("Single images, the paper's leaking split", "recording")):
            compare(title, gearbox, images, ["mixnet"], given.seeds, MEASURES, split=split)


if __name__ == "__main__":
    main()
