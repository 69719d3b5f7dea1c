"""From an audio file to a profile. Unlike the rest of the engine, the modules here need numpy and the decoders."""
