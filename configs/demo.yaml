# A suite with one planted failure. `./dev demo` runs it; it needs a python3 that has pytest.
name: demo
entries:
  - name: unittests
    command: python3 -m pytest -p no:cacheprovider demo/test_unittests.py
    ranks: 2
    wireup: env
    timeout: 60s
