"""Reading, watching and safely writing the user's folder."""
