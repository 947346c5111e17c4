"""`respond` for a hand-wired network, which runs each trial from rest for some cycles."""
