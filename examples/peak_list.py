"""From a raw file to a plotted peak list: python3 peak_list.py run.mzML peaks.png"""
import sys

import matplotlib.pyplot as plt  # type: ignore[import]

import weft

spectrum = next(each for each in weft.ms.read(sys.argv[1]) if not each.is_centroid)
peaks = spectrum.peaks(snr=5)
clean = spectrum.denoise().remove_baseline()

plt.plot(spectrum.mz, spectrum.intensity, color="lightgrey", label="raw")
plt.plot(clean.mz, clean.intensity, label="denoised, less the baseline")
plt.plot(peaks.mz, peaks.intensity, "v", label=f"{len(peaks.mz)} peaks")
for mz, intensity in zip(peaks.mz, peaks.intensity):
    plt.annotate(f" {mz:.2f}", (mz, intensity))
plt.gca().set(xlabel="m/z", ylabel="intensity")
plt.legend()
plt.savefig(sys.argv[2])
