"""What speeds are compared with. Each baseline is timed in the same run as the module."""

import statistics
from pathlib import Path

import torch
from gnuradio import blocks, gr
from gnuradio.naelgr.networks.layers import CEBlock, FEBlock, SCBlock
from measuring import seconds_for
from torch import nn

# Output channels, expansion, repeats and stride, from Sandler et al. (2018), Table 2.
MOBILENET_V2 = (
    (24, 6, 2, 2),
    (32, 6, 3, 2),
    (64, 6, 4, 2),
    (96, 6, 3, 1),
    (160, 6, 3, 2),
    (320, 6, 1, 1),
)


def mobilenet_v2() -> nn.Module:
    """For one channel and twelve classes. NAEL's FE block is its inverted residual."""
    first = FEBlock(32, 16, 1, 1, 1)
    del first[0].layers[:3]  # with an expansion of 1 there is no expanding layer
    widths = [16, *(stage[0] for stage in MOBILENET_V2)]
    stages = [FEBlock(widths[n], *stage) for n, stage in enumerate(MOBILENET_V2)]
    head = CEBlock(320, 1280), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(1280, 12)
    return nn.Sequential(SCBlock(32), first, *stages, *head)


@torch.inference_mode()
def mobilenet_seconds() -> float:
    """The median forward pass on one 256×256 image: eager torch, channels last, one thread."""
    torch.set_num_threads(1)
    network = mobilenet_v2().eval().to(memory_format=torch.channels_last)
    image = torch.randn(1, 1, 256, 256).to(memory_format=torch.channels_last)
    return statistics.median([seconds_for(network, image) for _ in range(60)][10:])


def stock_detector(flowgraph: gr.top_block, source: gr.basic_block, sink: gr.basic_block) -> None:
    """A power threshold from stock blocks, between a source and a sink."""
    tagger = blocks.burst_tagger(gr.sizeof_gr_complex)
    flowgraph.connect(source, tagger, sink)
    flowgraph.connect(
        source,
        blocks.complex_to_mag_squared(),
        blocks.moving_average_ff(1024, 1 / 1024),
        blocks.threshold_ff(1.2, 1.2),
        blocks.float_to_short(),
        (tagger, 1),
    )


def samples_a_second(file: Path, count: int, insert) -> float:
    """From a repeating file source, through what `insert` connects, to a null sink."""
    flowgraph, size = gr.top_block(), gr.sizeof_gr_complex
    head = blocks.head(size, count)
    flowgraph.connect(blocks.file_source(size, str(file), True), head)
    insert(flowgraph, head, blocks.null_sink(size))
    return count / seconds_for(flowgraph.run)
