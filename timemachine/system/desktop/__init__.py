"""Working with the user's desktop: starting at login, notifications, and recognising synced folders."""
