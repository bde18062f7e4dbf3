"""The chat that a front end holds, and the work that it does: turns, approvals, compaction."""
