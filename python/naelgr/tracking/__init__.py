"""From pulses to emitters: clustering, deinterleaving, and the user's library."""
