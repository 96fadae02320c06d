"""The GNU Radio blocks: ports, tags and PMTs around the cores, and no signal processing."""
