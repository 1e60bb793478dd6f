smemkit_check_pytest(docs test_docs.py)
smemkit_check_pytest(examples test_examples.py)
