"""Everything stored for one folder: packs, the trees and records in them, and their index.

Packs are immutable and are the truth; the index can be rebuilt from them. `Store` reads and `Writer` writes, in the
order pack, directory, index. No other package touches the index or the pack directory.
"""
