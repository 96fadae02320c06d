#!/usr/bin/env python3
"""Find and label radar pulses from a USRP N210, a recording or a simulation. See --help."""

import sys

from gnuradio.naelgr.cli.intercept import main

if __name__ == "__main__":
    sys.exit(main())
