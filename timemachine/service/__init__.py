"""What involves several folders or outlasts one call: the list of folders, watching, status, jobs and events."""
