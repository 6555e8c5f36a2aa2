"""How the app tells the user what happened or what is wrong: notices, desktop notifications and status lines."""
