title: gr-naelgr
version: 0.3.0
brief: Find radar pulses in a radio's samples and name their modulation
tags: [radar, modulation recognition, burst detection, machine learning]
author: [The gr-naelgr maintainers]
copyright_owner: [The gr-naelgr maintainers]
license: GPL-3.0-or-later
gr_supported_version: ["3.10"]
description: |-
  A receive-only module in Python: a burst tagger, a Choi-Williams imager and the NAEL
  ensemble classifier, with trained weights. Labels leave as PDUs.
