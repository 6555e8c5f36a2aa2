"""The SQLite index that says where each object and record lies in the packs. Only `store` uses it."""
