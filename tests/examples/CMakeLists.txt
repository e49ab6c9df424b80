replan_python_test(Examples.Python examples_test.py Python)
replan_python_test(Examples.Node examples_test.py Node)
