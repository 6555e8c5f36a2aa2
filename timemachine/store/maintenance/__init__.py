"""Work on a history's packs as a whole: auditing, repairing, compacting and moving them."""
