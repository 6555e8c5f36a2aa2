"""Pictures and rendered pages: side by side, under a swipe, or with the differences highlighted."""
