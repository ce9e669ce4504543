"""What reading any part of a spec needs, whatever kind of step or sign-in it is."""
