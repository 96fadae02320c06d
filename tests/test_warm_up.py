import subprocess
import sys
from pathlib import Path

import numba.extending
import numpy as np
from flowgraphs import Chain
from gnuradio import blocks, naelgr
from gnuradio.naelgr.families.lfm import Lfm
from gnuradio.naelgr.families.registry import registry
from gnuradio.naelgr.simulation import channel, foreign, pulses
from signals import stream, tone


def every_kind_of_burst(rng):
    for snr_db in (-11, 0, 50):
        for label in registry().radar:
            yield channel.paper_channel(pulses.paper_pulse(label, rng).samples(), rng), snr_db
    for kind in foreign.FOREIGN_KINDS:
        yield foreign.foreign_burst(kind, rng, 8000, 0.1), 10
    yield pulses.paper_pulse("P3", rng).samples(4), 5
    yield Lfm("LFM", 11_000, 3000).samples(), 5
    yield tone(20), 30


def newly_compiled():
    """The functions that numba loads or compiles once the blocks have been built."""
    bursts = list(every_kind_of_burst(np.random.default_rng(3)))
    placed = [(70_000 + 14_000 * n, burst, 0.1, snr) for n, (burst, snr) in enumerate(bursts)]
    samples = stream(placed[-1][0] + 90_000, *placed)
    samples[-60_000:] *= 3
    chain = Chain(blocks.vector_source_c(samples + tone(len(samples), -0.4, 10)), workers=0)
    comms, tracker = naelgr.scf_classifier(workers=0), naelgr.emitter_tracker()
    chain.msg_connect(chain.classifier, "pdus", comms, "pdus")
    chain.msg_connect(comms, "pdus", tracker, "pdus")
    before = signatures()
    chain.run()
    assert len(chain.records()) > 45
    return signatures() - before


def signatures():
    modules = [module for name, module in sys.modules.items() if name.startswith("gnuradio.naelgr")]
    functions = [each for module in modules for each in vars(module).values()]
    return {
        (f.__name__, s) for f in functions if numba.extending.is_jitted(f) for s in f.signatures
    }


def test_no_live_pulse_waits_for_the_compiler():
    script = "from test_warm_up import newly_compiled; print(newly_compiled())"
    run = subprocess.run(
        [sys.executable, "-c", script], cwd=Path(__file__).parent, capture_output=True, text=True
    )
    assert run.stdout.strip() == "set()", run.stderr
