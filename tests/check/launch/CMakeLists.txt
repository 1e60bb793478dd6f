smemkit_check_pytest(launch test_launch.py)
