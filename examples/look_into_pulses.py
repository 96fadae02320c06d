# %% [markdown]
# # Looking into pulses
# Open this as a notebook in VS Code or with Jupytext, or run it as a script.

# %% Two radars in noise. For a recording of your own, give `analyze` its file name.
import numpy as np
from gnuradio import naelgr

rate, rng = 10e6, np.random.default_rng(1)
samples = 1e-3 * (rng.standard_normal(400_000) + 1j * rng.standard_normal(400_000))
time = np.arange(1300) / rate
sweep = np.exp(2j * np.pi * (1e6 * time + 4e9 * time**2))
chips = np.repeat([1, 1, 1, 1, 1, -1, -1, 1, 1, -1, 1, -1, 1], 100)
barker = chips * np.exp(2j * np.pi * -2e6 * time)
for pulse, first, interval in ((sweep, 10_000, 30_000), (barker, 25_000, 40_000)):
    for start in range(first, 390_000, interval):
        samples[start : start + len(pulse)] += 5e-3 * pulse

# %% Find the pulses, and sort them into emitters.
result = naelgr.analyze(samples, sample_rate=rate)
print(result.emitters[["modulation", "center_frequency", "duration", "pri", "pulses"]])

# %% The bursts are a DataFrame too. Look at the weakest coded one.
weakest = result.bursts.query("modulation == 'Barker'").nsmallest(1, "snr_db").iloc[0]
result.plot(burst_id=weakest.burst_id)

# %% Name a pulse that you have cut out yourself, and see how much of it the fit explains.
pulse = naelgr.Recognizer().recognize(samples[9_500:12_000], rate)
left = np.linalg.norm(pulse.samples - pulse.fitted) / np.linalg.norm(pulse.samples)
print(pulse.modulation, pulse.parameters, f"explains {1 - left**2:.0%}")
pulse.plot()
