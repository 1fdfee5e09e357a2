"""Runs the GoogleTest programs."""

import lit.formats

lit_config.load_config(config, __file__.replace("unit/lit.cfg.py", "lit.cfg.py"))
config.name = "tilec-unit"
config.test_source_root = config.test_exec_root = config.test_exec_root + "/../unit"
config.suffixes = set()
config.test_format = lit.formats.GoogleTest(".", "Tests")
