"""Where the files of an encrypted copy lie: in a directory, or on an S3 or WebDAV server."""
