"""The dialogs of the second copy: its places, their passphrases and sheets, and recovering."""
