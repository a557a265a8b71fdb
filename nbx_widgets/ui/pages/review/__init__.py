"""Review: which rows are wrong?"""
