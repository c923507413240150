import engine

engine.beam_search(width=4)
