smemkit_check_program(smemkit_advice_tiles tiles.cu)
smemkit_check_pytest(advice test_advice.py)
