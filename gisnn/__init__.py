"""Multi-turn intent classification with Gated-ISNN."""
