"""Works out why a run is wrong."""
