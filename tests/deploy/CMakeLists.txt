# tests/deploy/run has the checks that need root or other tools.
replan_python_test(Deploy.Files files_test.py)
