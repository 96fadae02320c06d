"""From pulses to emitters: trains, their intervals, and the user's library."""
