import os

import rankwatch_recorder as recorder

with recorder.allocating_kv_pool("primary", 2 << 30, tokens=65536, blocks=2048):
    os.abort()
